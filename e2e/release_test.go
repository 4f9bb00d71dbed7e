package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const checkout = ".."

// release is the unpacked archive, made once for the whole run.
var release struct {
	once    sync.Once
	scratch string
	folder  string
	err     error
}

func TestMain(m *testing.M) {
	m.Run()
	if release.scratch != "" {
		_ = os.RemoveAll(release.scratch)
	}
}

// released returns the path of a file of the archive.
func released(t *testing.T, name string) string {
	t.Helper()
	release.once.Do(func() { release.err = errors.Join(touchSources(), unpackRelease()) })
	require.NoError(t, release.err)
	return filepath.Join(release.folder, name)
}

func unpackRelease() (err error) {
	if release.scratch, err = os.MkdirTemp("", "openwit-release"); err != nil {
		return err
	}
	dist := filepath.Join(release.scratch, "dist")
	if err := runTool("make", "-C", checkout, "dist", "BIN="+filepath.Join(release.scratch, "bin"), "DIST="+dist); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	if err != nil || len(archives) != 1 {
		return errors.Join(err, fmt.Errorf("make dist left %q, not one archive", archives))
	}
	release.folder = strings.TrimSuffix(archives[0], ".tar.gz")
	return runTool("tar", "-C", dist, "-xzf", archives[0])
}

func runTool(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", name, args, err, output)
	}
	return nil
}

// touchSources shows `go test` the program's sources, or it would reuse a result after they change.
func touchSources() error {
	return filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch entry.Name() {
		case ".git", "bench", "bin", "dist", "openwit-data", "_ocb", "_ocb-ingest":
			if entry.IsDir() {
				return filepath.SkipDir
			}
		}
		_, err = os.Lstat(path)
		return err
	})
}

func TestArchiveHoldsWhatAUserNeeds(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"LICENSE", "docs/configuration.md"} {
		require.FileExists(t, released(t, name))
	}
	o := newOpenwit(t)
	for _, name := range []string{"config/default.yaml", "config/ingest.yaml"} {
		o.run("validate", "--config", released(t, name)).requireSuccess(t)
	}
	require.Contains(t, o.run("--version").requireSuccess(t), strings.Split(filepath.Base(release.folder), "_")[1])
	require.NoDirExists(t, o.dataDir(), "validating opens nothing")
}
