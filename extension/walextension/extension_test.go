package walextension

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/openwit/openwit/extension/walextension/internal/metadata"
	"github.com/openwit/openwit/extension/walextension/internal/metadatatest"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/vfs/faultfs"
	"github.com/openwit/openwit/internal/wal"
)

func nopSettings() extension.Settings { return extensiontest.NewNopSettings(metadata.Type) }

func newExtension(t *testing.T, settings extension.Settings, config map[string]any) *walExtension {
	loaded, err := load(config)
	require.NoError(t, err)
	created, err := NewFactory().Create(t.Context(), settings, loaded)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, created.Shutdown(context.Background())) })
	return created.(*walExtension)
}

func frameOf(bytes int) *wal.Frame {
	return &wal.Frame{
		Identities: []dedup.Identity{{Key: dedup.Key{Lo: uint64(bytes)}, Expires: time.Now().Add(time.Minute).UnixNano()}},
		Parts:      []wal.Part{{Rows: 1, Payload: make([]byte, bytes)}},
	}
}

func TestShutdownHandsTheFolderToTheNextStart(t *testing.T) {
	config, host := map[string]any{"directory": filepath.Join(t.TempDir(), "data", "wal")}, componenttest.NewNopHost()
	first := newExtension(t, nopSettings(), config)
	require.NoDirExists(t, first.Directory())
	require.NoError(t, first.Start(t.Context(), host))
	hostname, err := os.Hostname()
	require.NoError(t, err)
	require.Equal(t, hostname, first.Node())
	require.NoError(t, first.Log().Append(frameOf(10), nil))

	require.ErrorIs(t, newExtension(t, nopSettings(), config).Start(t.Context(), host), vfs.ErrLocked)
	require.NoError(t, first.Shutdown(t.Context()))

	config["node"] = "named"
	second := newExtension(t, nopSettings(), config)
	require.NoError(t, second.Start(t.Context(), host))
	require.Equal(t, "named", second.Node())
	require.Equal(t, first.Log().ID(), second.Log().ID())
	require.EqualValues(t, 1, second.Log().Next())
	require.NoError(t, second.Shutdown(t.Context()))

	require.NoError(t, os.Truncate(filepath.Join(first.Directory(), "000000000001.wal"), 70))
	require.ErrorContains(t, newExtension(t, nopSettings(), config).Start(t.Context(), host), "repair-wal")
}

type reportingHost struct {
	component.Host
	statuses []componentstatus.Status
}

func (h *reportingHost) Report(event *componentstatus.Event) {
	h.statuses = append(h.statuses, event.Status())
}

func TestStatusAndMetricsFollowTheLog(t *testing.T) {
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	e := newExtension(t, metadatatest.NewSettings(telemetry), map[string]any{"max_size_mib": 1})
	e.fs = faultfs.New()
	host := &reportingHost{Host: componenttest.NewNopHost()}
	require.NoError(t, e.Start(t.Context(), host))

	require.NoError(t, e.Log().Append(frameOf(600_000), nil))
	for range 2 {
		require.ErrorIs(t, e.Log().Append(frameOf(600_001), nil), wal.ErrFull)
	}
	require.NoError(t, e.Log().Release(e.Log().Next()))
	require.Error(t, e.Log().Append(frameOf(15), func(*wal.Frame) { panic("in the exporter") }))
	require.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, host.statuses)

	is := func(value int64) []metricdata.DataPoint[int64] { return []metricdata.DataPoint[int64]{{Value: value}} }
	untimed := metricdatatest.IgnoreTimestamp()
	metadatatest.AssertEqualOpenwitWalAppended(t, telemetry, is(600_085+100), untimed)
	metadatatest.AssertEqualOpenwitWalFailedAppends(t, telemetry, is(2), untimed)
	metadatatest.AssertEqualOpenwitWalIdentities(t, telemetry, is(1), untimed)
	metadatatest.AssertEqualOpenwitWalPanics(t, telemetry, is(1), untimed)
	metadatatest.AssertEqualOpenwitWalSize(t, telemetry, is(164+92), untimed)
	metadatatest.AssertEqualOpenwitWalSyncs(t, telemetry, is(2), untimed)
}

func TestExpiredIdentitiesAreDeletedAfterStartsContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExtension(t, nopSettings(), nil)
		e.fs = faultfs.New()
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, e.Start(ctx, componenttest.NewNopHost()))
		cancel()
		require.NoError(t, e.Log().Append(frameOf(10), nil))
		require.NoError(t, e.Log().Release(e.Log().Next()))
		time.Sleep(time.Minute - tidyInterval/2)
		require.EqualValues(t, 1, e.Log().Stats().Identities)
		time.Sleep(tidyInterval)
		require.Zero(t, e.Log().Stats().Bytes)
	})
}
