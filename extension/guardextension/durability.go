package guardextension

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// buffers reports whether a processor of this type returns before it has passed its data on.
func buffers(processorType string) bool {
	// Components are being renamed to snake case, and both spellings are in use.
	switch strings.ReplaceAll(processorType, "_", "") {
	case "batch", "queuebatch", "concurrentbatch", "tailsampling", "groupbytrace", "interval", "logdedup", "logstransform":
		return true
	}
	return false
}

// checkDurability refuses a pipeline in which data waits in memory on its way to an openwit exporter.
func (l *layout) checkDurability() error {
	for _, name := range slices.Sorted(maps.Keys(l.pipelines)) {
		pipeline := l.pipelines[name]
		for _, destination := range pipeline.Exporters {
			exporter := l.openwitExporterBehind(destination, map[string]bool{})
			if buffer := l.bufferBefore(pipeline, destination); exporter != "" && buffer != "" {
				return fmt.Errorf("service::pipelines::%s: %s would acknowledge data from memory before exporter %q has made it durable, "+
					"so a crash would lose acknowledged records", name, buffer, exporter)
			}
		}
	}
	return nil
}

// bufferBefore describes what buffers between a pipeline's receivers and one of its destinations.
func (l *layout) bufferBefore(pipeline pipelineLayout, destination string) string {
	for _, processor := range pipeline.Processors {
		if buffers(typeOf(processor)) {
			return fmt.Sprintf("processor %q", processor)
		}
	}
	if queue := l.connectors[destination].SendingQueue; queue != nil && (queue.Enabled == nil || *queue.Enabled) {
		return fmt.Sprintf("the sending_queue of connector %q", destination)
	}
	return ""
}

// openwitExporterBehind follows connectors from an entry of a pipeline's exporters, and returns
// the id of an openwit exporter that it leads to, or "".
func (l *layout) openwitExporterBehind(destination string, visited map[string]bool) string {
	if typeOf(destination) == "openwit" {
		return destination
	}
	if _, isConnector := l.connectors[destination]; !isConnector || visited[destination] {
		return ""
	}
	visited[destination] = true
	for _, pipeline := range l.pipelines {
		if !slices.Contains(pipeline.Receivers, destination) {
			continue
		}
		for _, next := range pipeline.Exporters {
			if exporter := l.openwitExporterBehind(next, visited); exporter != "" {
				return exporter
			}
		}
	}
	return ""
}
