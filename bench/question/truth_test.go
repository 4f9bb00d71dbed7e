package question

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/bench/workload"
)

func TestEveryCaseHasAnAnswerToGetWrong(t *testing.T) {
	const logs = 20_000
	generator, err := workload.New(1, "")
	require.NoError(t, err)
	var spools []*workload.Spool
	for _, signal := range workload.Signals {
		spool, err := generator.Spool(t.TempDir(), signal, signal.Requests(logs))
		require.NoError(t, err)
		defer spool.Close()
		spools = append(spools, spool)
	}
	cases, err := Suite(1, spools, 1)
	require.NoError(t, err)
	require.NoError(t, WorkOut(t.Context(), cases, spools))

	for _, c := range cases {
		q, truth := &c.Questions[0], c.Truths[0]
		require.NotEmpty(t, truth, c.Name)
		assert.NoError(t, q.Check(truth, truth, Tolerance{}), c.Name)
		wrong := Answer{}
		for key, values := range truth {
			if len(values) == 0 {
				wrong[key+"?"] = nil
			}
			for _, value := range values {
				wrong[key] = append(wrong[key], value+1)
			}
		}
		assert.Error(t, q.Check(wrong, truth, Tolerance{}), c.Name)
		if c.Name == "Count by service" {
			var total float64
			for _, values := range truth {
				total += values[0]
			}
			assert.EqualValues(t, q.To.Sub(q.From).Milliseconds(), total, "there is one log in each millisecond")
		}
	}
}

func TestEqualSeedsGiveEqualRequests(t *testing.T) {
	encode := func(seed uint64) []byte {
		generator, err := workload.New(seed, "")
		require.NoError(t, err)
		request, err := generator.Encode(workload.Logs, 3)
		require.NoError(t, err)
		return request
	}
	first := encode(1)
	assert.Equal(t, first, encode(1))
	assert.NotEqual(t, first, encode(2))
}
