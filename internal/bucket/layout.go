package bucket

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/openwit/openwit/internal/schema"
)

// The top level of a bucket.
const (
	identityPath  = "openwit-store.json"
	dataPrefix    = "data/"
	indexPrefix   = "index/"
	journalPrefix = "journal/"
)

// A dataset's name is part of object paths. It has one case, since some file systems fold case.
var datasetName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)

// CheckDataset refuses a name that a dataset may not have.
func CheckDataset(name string) error {
	if !datasetName.MatchString(name) {
		return fmt.Errorf("dataset %.80q must be 1 to 64 of a-z, 0-9, '_', '.' and '-', and start with a letter or digit", name)
	}
	return nil
}

// DataPath gives a new path for a Parquet file of a WAL's commit, under the date of its earliest row.
func DataPath(table schema.Table, dataset string, minTime int64, stream schema.Stream, commit int64) string {
	date := time.Unix(0, minTime).UTC().Format(time.DateOnly)
	return fmt.Sprintf("%s%s/%s/%s/%06d-%010d-%s.parquet", dataPrefix, table, dataset, date, stream, commit, uniqueName())
}

// IndexPath gives a new path for a sidecar of a Parquet file.
func IndexPath(dataPath string) string {
	return indexPrefix + strings.TrimSuffix(strings.TrimPrefix(dataPath, dataPrefix), ".parquet") + "-" + uniqueName() + ".index"
}

func journalPath(stream schema.Stream, commit int64) string {
	return fmt.Sprintf("%s%06d/%010d.json", journalPrefix, stream, commit)
}

// uniqueName has 60 random bits.
func uniqueName() string { return strings.ToLower(rand.Text()[:12]) }
