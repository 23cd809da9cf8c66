package eventstore

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"pawl/domain"
)

func keyOf(t *testing.T, keys *Keyring, name string) *Key {
	t.Helper()
	key, err := keys.Key(t.Context(), "default", name)
	must(t, err)
	return key
}

func onDisk(t *testing.T, dir string, secret []byte) (found bool) {
	t.Helper()
	files := os.DirFS(dir)
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		found = found || bytes.Contains(data, secret)
		return err
	}))
	return found
}

func TestADestroyedKeyIsGoneFromDiskAndItsTextReadsAsErased(t *testing.T) {
	for _, victim := range []string{"first", "middle", "last"} {
		t.Run(victim, func(t *testing.T) {
			dir := t.TempDir()
			store := open(t, dir)
			keys := map[string]*Key{}
			for _, name := range []string{"first", "middle", "last"} {
				keys[name] = keyOf(t, store.Keys, name)
			}
			for _, want := range []bool{true, false} {
				if had, err := store.Keys.Destroy(t.Context(), "default", victim); had != want || err != nil {
					t.Fatalf("Destroy gave %v, %v; want %v", had, err, want)
				}
			}
			check := func(when string) {
				for name, key := range keys {
					text, err := store.Keys.Open(t.Context(), "default", key.Seal([]byte("words")))
					if erased := name == victim; errors.Is(err, domain.ErrErased) != erased || (string(text) == "words") == erased {
						t.Errorf("%s: the text of %s opens as %q, %v", when, name, text, err)
					}
					if found := onDisk(t, dir, key.secret[:]); found == (name == victim) {
						t.Errorf("%s: the key of %s is on disk: %v", when, name, found)
					}
				}
			}
			check("at once")
			store.Close()
			store = open(t, dir)
			check("after a restart")
			keyOf(t, store.Keys, victim)
			check("once the name is used again")
		})
	}
}

func TestProcessesThatRaceToMakeAKeyShareIt(t *testing.T) {
	js := open(t, t.TempDir()).Keys.js
	made := make([]*Key, 8)
	var race errgroup.Group
	for i := range made {
		keys, err := openKeyring(t.Context(), js)
		must(t, err)
		race.Go(func() (err error) {
			made[i], err = keys.Key(t.Context(), "default", "person/a#b")
			return err
		})
	}
	must(t, race.Wait())
	for _, key := range made {
		if *key != *made[0] {
			t.Fatal("two keys have one name")
		}
	}
}

func TestSealedTextOpensOnlyUnchangedAndInItsWorkspace(t *testing.T) {
	keys := open(t, t.TempDir()).Keys
	sealed := keyOf(t, keys, "a").Seal([]byte("words"))
	if text, err := keys.Open(t.Context(), "other", sealed); err == nil {
		t.Errorf("another workspace read %q", text)
	}
	sealed.Data[len(sealed.Data)/2] ^= 1
	_, err := keys.Open(t.Context(), "default", sealed)
	wantDamage(t, err, "does not open")
}
