package guardextension

import (
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
)

// keepsValues reports whether a processor of this type is known to pass records on unchanged, or not at all.
func keepsValues(processorType string) bool {
	switch strings.ReplaceAll(processorType, "_", "") {
	case "openwitdedup", "batch", "memorylimiter", "filter":
		return true
	}
	return false
}

// warnOfUncheckedChanges names the processors that stand between the last openwit_schema and an
// openwit exporter, which trusts that check and makes no other. It only warns, since most changes
// leave a record valid.
func (l *layout) warnOfUncheckedChanges(logger *zap.Logger) {
	for _, name := range slices.Sorted(maps.Keys(l.pipelines)) {
		pipeline := l.pipelines[name]
		var (
			checked   bool
			unchecked []string
		)
		for _, processor := range pipeline.Processors {
			if typeOf(processor) == "openwit_schema" {
				checked, unchecked = true, nil
			} else if checked && !keepsValues(typeOf(processor)) {
				unchecked = append(unchecked, processor)
			}
		}
		stored := slices.ContainsFunc(pipeline.Exporters, func(destination string) bool {
			return l.openwitExporterBehind(destination, map[string]bool{}) != ""
		})
		if stored && len(unchecked) > 0 {
			logger.Warn("What these processors change is stored without repairs or limits. Put them before openwit_schema.",
				zap.String("pipeline", name), zap.Strings("processors", unchecked))
		}
	}
}
