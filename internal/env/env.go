// Package env reads the OPENWIT_ variables. Components take their default configuration from it,
// so a variable fills whatever a configuration file leaves unsaid.
package env

import (
	"cmp"
	"os"
	"path/filepath"
)

// DataDir is the folder of the WAL and of the default bucket and catalog.
func DataDir() string { return cmp.Or(os.Getenv("OPENWIT_DATA"), "./openwit-data") }

// WALDir is the folder of the write-ahead log.
func WALDir() string { return filepath.Join(DataDir(), "wal") }

// Bucket is the bucket's URL, or the path of a folder.
func Bucket() string { return cmp.Or(os.Getenv("OPENWIT_BUCKET"), filepath.Join(DataDir(), "bucket")) }

// Catalog is the catalog's URL, or the path of a SQLite file.
func Catalog() string {
	return cmp.Or(os.Getenv("OPENWIT_CATALOG"), filepath.Join(DataDir(), "catalog.db"))
}

// OTLPGRPC is the address of the OTLP/gRPC listener.
func OTLPGRPC() string { return cmp.Or(os.Getenv("OPENWIT_OTLP_GRPC"), "localhost:4317") }

// OTLPHTTP is the address of the OTLP/HTTP listener.
func OTLPHTTP() string { return cmp.Or(os.Getenv("OPENWIT_OTLP_HTTP"), "localhost:4318") }

// HTTP is the address of the search service.
func HTTP() string { return cmp.Or(os.Getenv("OPENWIT_HTTP"), "localhost:4380") }

// Token is the bearer token that every listener demands, or "" for none.
func Token() string { return os.Getenv("OPENWIT_TOKEN") }
