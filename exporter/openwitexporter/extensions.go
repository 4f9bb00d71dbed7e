package openwitexporter

import (
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/wal"
)

// The types of the extensions that the exporter looks for.
const (
	walType     = "openwit_wal"
	catalogType = "openwit_catalog"
	searchType  = "openwit_search"
)

type walExtension interface {
	store.Host
	Log() *wal.Log
	Directory() string
	Node() string
}

type catalogExtension interface {
	Catalog() *catalog.Catalog
	Bucket() *bucket.Bucket
}

// findExtension gives the extension that a setting names, or else the only one of its type.
func findExtension[T any](host component.Host, setting, extensionType string, named *component.ID) (found T, err error) {
	if named == nil {
		switch ids := extensionsOfType(host, extensionType); len(ids) {
		case 0:
			return found, fmt.Errorf("the openwit exporter needs an %s extension: add one under extensions and service::extensions", extensionType)
		case 1:
			named = &ids[0]
		default:
			return found, fmt.Errorf("the collector has several %s extensions, %v: name one in the exporter's %s setting", extensionType, ids, setting)
		}
	}
	found, ok := host.GetExtensions()[*named].(T)
	if !ok {
		return found, fmt.Errorf("%s: %s is not an %s extension listed under service::extensions", setting, named, extensionType)
	}
	return found, nil
}

func extensionsOfType(host component.Host, extensionType string) []component.ID {
	var ids []component.ID
	for id := range host.GetExtensions() {
		if id.Type().String() == extensionType {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b component.ID) int { return strings.Compare(a.Name(), b.Name()) })
	return ids
}

// searchedInProcess reports whether a search service in this collector surely reads the WAL
// directly. It reads one at most.
func searchedInProcess(host component.Host) bool {
	return len(extensionsOfType(host, searchType)) > 0 && len(extensionsOfType(host, walType)) == 1
}
