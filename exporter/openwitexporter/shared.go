package openwitexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.uber.org/zap"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadata"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/unflushed"
)

const defaultFlightEndpoint = "127.0.0.1:0"

// sharedStore is one run of a WAL's store. The first exporter to start opens it, and the last to
// stop closes it.
type sharedStore struct {
	slot    *slot
	wal     walExtension
	catalog catalogExtension
	// opener and config are the id and settings of the first exporter.
	opener component.ID
	config *Config
	users  int

	store     *store.Store
	flight    *unflushed.Server
	telemetry *metadata.TelemetryBuilder
}

// slot is where the exporters of one WAL meet. Its lock also guards sharedStore.users.
type slot struct {
	mu      sync.Mutex
	current *sharedStore
}

type slotKey struct{}

func joinStore(ctx context.Context, host component.Host, settings exporter.Settings, config *Config) (*sharedStore, error) {
	wal, walErr := findExtension[walExtension](host, "wal", walType, config.WAL)
	catalog, catalogErr := findExtension[catalogExtension](host, "catalog", catalogType, config.Catalog)
	if err := errors.Join(walErr, catalogErr); err != nil {
		return nil, err
	}
	parked, _ := wal.Shared().LoadOrStore(slotKey{}, &slot{})
	slot := parked.(*slot)
	slot.mu.Lock()
	defer slot.mu.Unlock()
	if slot.current == nil {
		opened := &sharedStore{slot: slot, wal: wal, catalog: catalog, opener: settings.ID, config: config}
		if err := opened.open(ctx, host, settings); err != nil {
			return nil, errors.Join(err, opened.close(ctx))
		}
		slot.current = opened
	}
	if setting := slot.current.conflict(catalog, config); setting != "" {
		return nil, fmt.Errorf("exporters %s and %s share a write-ahead log but differ in %s: make that the same, or give each its own %s",
			slot.current.opener, settings.ID, setting, walType)
	}
	slot.current.users++
	return slot.current, nil
}

// conflict names a setting that belongs to the store and in which config differs, if there is one.
func (s *sharedStore) conflict(catalog catalogExtension, config *Config) string {
	switch {
	case catalog != s.catalog:
		return "catalog"
	case config.Flush != s.config.Flush:
		return "flush"
	case config.Buffer != s.config.Buffer:
		return "buffer"
	case !reflect.DeepEqual(config.Indexes, s.config.Indexes):
		return "indexes"
	case !reflect.DeepEqual(config.Flight, s.config.Flight):
		return "flight"
	}
	return ""
}

func (s *sharedStore) open(ctx context.Context, host component.Host, settings exporter.Settings) (err error) {
	if s.telemetry, err = metadata.NewTelemetryBuilder(settings.TelemetrySettings); err != nil {
		return err
	}
	options := store.Options{
		Log: s.wal.Log(), Catalog: s.catalog.Catalog(), Bucket: s.catalog.Bucket(), Node: s.wal.Node(),
		Limits: s.config.limits(), Indexes: s.config.Indexes,
		Supervisor: newSupervisor(settings.Logger, s.telemetry), Logger: settings.Logger,
	}
	if options.Directory, err = filepath.Abs(s.wal.Directory()); err != nil {
		return err
	}
	if flight := &s.config.Flight; flight.Endpoint != "" || !searchedInProcess(host) {
		// Listening comes first, as the store registers the address. Callers wait out the replay.
		s.flight, err = unflushed.Listen(ctx, cmp.Or(flight.Endpoint, defaultFlightEndpoint), flight.policy(), options.Supervisor)
		if err != nil {
			return err
		}
		options.FlightAddress = s.flight.Address()
	}
	if s.store, err = store.Open(ctx, options); err != nil {
		return err
	}
	store.Publish(s.wal, s.store)
	if s.flight != nil {
		s.flight.Serve(s.store)
		settings.Logger.Info("Serving unflushed rows over Arrow Flight", zap.String("address", options.FlightAddress))
	}
	return observeStore(s.telemetry, s.store)
}

func (s *sharedStore) leave(ctx context.Context) error {
	s.slot.mu.Lock()
	defer s.slot.mu.Unlock()
	if s.users--; s.users > 0 {
		return nil
	}
	s.slot.current = nil
	return s.close(ctx)
}

// close stops the store first, so that queries can read its rows until they are all in files.
func (s *sharedStore) close(ctx context.Context) (err error) {
	if s.store != nil {
		err = s.store.Close(ctx)
		store.Publish(s.wal, nil)
	}
	if s.flight != nil {
		s.flight.Close()
	}
	if s.telemetry != nil {
		s.telemetry.Shutdown()
	}
	return err
}
