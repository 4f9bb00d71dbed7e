package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
)

// OpenSearch has one shard for each signal, sorted newest first, with strings as keywords and the
// body as both text and a wildcard field. The sender takes the asked-for keys out of JSON bodies.
type OpenSearch struct {
	// Home is the folder that holds bin/opensearch.
	Home, Folder string

	url string
}

// Traits implements Store.
func (*OpenSearch) Traits() Traits { return Traits{Name: "OpenSearch", Tolerance: estimating} }

// Start implements Store.
func (o *OpenSearch) Start(ctx context.Context) (*Process, error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	o.url = "http://" + addresses[0]
	_, httpPort, _ := net.SplitHostPort(addresses[0])
	_, transportPort, _ := net.SplitHostPort(addresses[1])
	command := exec.Command(filepath.Join(o.Home, "bin", "opensearch"))
	for _, setting := range []string{
		"discovery.type=single-node", "network.host=127.0.0.1", "http.port=" + httpPort, "transport.port=" + transportPort,
		"path.data=" + filepath.Join(o.Folder, "data"), "path.logs=" + o.Folder, "cluster.routing.allocation.disk.threshold_enabled=false",
	} {
		command.Args = append(command.Args, "-E"+setting)
	}
	// It writes beside its settings and into its home, so it gets a copy of the one and no GC log.
	settings := filepath.Join(o.Folder, "config")
	if err := errors.Join(os.RemoveAll(settings), os.CopyFS(settings, os.DirFS(filepath.Join(o.Home, "config")))); err != nil {
		return nil, err
	}
	options, err := os.ReadFile(filepath.Join(settings, "jvm.options"))
	if err != nil {
		return nil, err
	}
	options = regexp.MustCompile(`(?m)^.*logs/gc\.log.*$`).ReplaceAll(options, nil)
	if err := os.WriteFile(filepath.Join(settings, "jvm.options"), options, 0o644); err != nil {
		return nil, err
	}
	command.Env = append(os.Environ(), "OPENSEARCH_PATH_CONF="+settings, "OPENSEARCH_JAVA_OPTS=-Xms4g -Xmx4g")
	// OpenSearch must not run as root.
	if os.Geteuid() == 0 {
		const nobody = 65534
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := errors.Join(os.Chown(o.Folder, nobody, nobody), os.Chown(settings, nobody, nobody)); err != nil {
			return nil, err
		}
	}
	return launch(ctx, o.Folder, command, o.url+"/_cluster/health?wait_for_status=green")
}

const openSearchIndex = `{
	"settings": {
		"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": "30s",
		"sort.field": "timestamp", "sort.order": "desc",
		"analysis": {
			"tokenizer": {"words": {"type": "char_group", "tokenize_on_chars": ["whitespace", "punctuation", "symbol"]}},
			"analyzer": {"words": {"tokenizer": "words", "filter": ["lowercase"]}}
		}
	},
	"mappings": {
		"dynamic_templates": [{"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}],
		"properties": {
			"timestamp": {"type": "date_nanos"},
			"body": {"type": "text", "analyzer": "words", "norms": false, "fields": {"wild": {"type": "wildcard"}}},
			"duration_ms": {"type": "double"}, "http_duration_ms": {"type": "double"}, "value": {"type": "double"}
		}
	}
}`

func (o *OpenSearch) call(ctx context.Context, method, path string, body []byte) ([]byte, time.Duration, error) {
	return call(ctx, method, o.url+path, body, "Content-Type", "application/json")
}

// Load implements Store.
func (o *OpenSearch) Load(ctx context.Context, spool *workload.Spool) error {
	index := "/" + spool.Signal.String()
	if _, _, err := o.call(ctx, http.MethodPut, index, []byte(openSearchIndex)); err != nil {
		return err
	}
	return sendLines(ctx, spool, 5<<20, appendOpenSearchDocument, func(lines []byte) error {
		reply, err := post(ctx, o.url+index+"/_bulk?filter_path=errors,items.*.error", lines, "Content-Type", "application/x-ndjson")
		if err == nil && !bytes.Contains(reply, []byte(`"errors":false`)) {
			err = fmt.Errorf("OpenSearch refused documents: %.500s", reply)
		}
		return err
	})
}

func appendOpenSearchDocument(dst []byte, row workload.Row) []byte {
	dst = beginDocument(append(dst, `{"index":{}}`+"\n"...), "timestamp", row, row.Columns)
	for key, value := range row.Attributes.All() {
		dst = appendMember(dst, plainName(key), value)
	}
	for key, value := range row.Resource.All() {
		dst = appendMember(dst, plainName(key), value)
	}
	for _, field := range question.Tuned {
		if field.Place != question.BodyKey {
			continue
		}
		if value, found := question.Lookup(row, field); found {
			dst = appendMember(dst, plainName(field.Name), value)
		}
	}
	return append(dst, "}\n"...)
}

func (o *OpenSearch) postEach(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if _, _, err := o.call(ctx, http.MethodPost, path, nil); err != nil {
			return err
		}
	}
	return nil
}

// Flush implements Store.
func (o *OpenSearch) Flush(ctx context.Context) error { return o.postEach(ctx, "/_refresh", "/_flush") }

// Optimize implements Store.
func (o *OpenSearch) Optimize(ctx context.Context) error {
	return o.postEach(ctx, "/_forcemerge?max_num_segments=1", "/_refresh", "/_flush")
}

// Bytes implements Store.
func (o *OpenSearch) Bytes(context.Context) (int64, error) {
	return folderSize(filepath.Join(o.Folder, "data"))
}

// Ask implements Store.
func (o *OpenSearch) Ask(ctx context.Context, q *question.Question) (question.Answer, time.Duration, error) {
	reply, elapsed, err := o.call(ctx, http.MethodPost, "/"+q.Signal.String()+"/_search", []byte(searchBody(q)))
	if err != nil {
		return nil, 0, err
	}
	var result searchResult
	if err := json.Unmarshal(reply, &result); err != nil {
		return nil, 0, err
	}
	rows, err := result.rows(q)
	if err != nil {
		return nil, 0, err
	}
	answer, err := answerOf(q, rows, "timestamp", q.Label().Name)
	return answer, elapsed, err
}
