package workers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/installation"
	"pawl/formats/playbookfile"
	"pawl/handlers"
)

// The folder is polled, since change notices miss mounted volumes and swapped symlinks.
const folderPoll = 250 * time.Millisecond

var playbookExtensions = []string{".md", ".markdown", ".txt", ".prompty"}

// Folder pushes the playbook files in a folder to the default workspace when they change.
type Folder struct {
	service *handlers.Service
	dir     string
	log     *zap.Logger
	pushed  map[string]stamp  // by path
	owners  map[string]string // the path that each playbook comes from
	waiting map[string]string // by path, the playbook that a file names and another holds
}

// stamp tells one state of a file from another.
type stamp struct {
	size, modified int64
}

// OpenFolder pushes the files as they stand.
func OpenFolder(ctx context.Context, service *handlers.Service, dir string, log *zap.Logger) (*Folder, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("reading the playbooks folder: %w", err)
	}
	f := &Folder{service: service, dir: dir, log: log, pushed: map[string]stamp{}, owners: map[string]string{}, waiting: map[string]string{}}
	paths, stamps := f.scan()
	f.pushSettled(ctx, paths, stamps, stamps)
	return f, nil
}

// Watch pushes each file that changes, until the context ends. Removing a file removes no playbook.
func (f *Folder) Watch(ctx context.Context) {
	var before map[string]stamp
	for ticker := time.NewTicker(folderPoll); ctx.Err() == nil; <-ticker.C {
		paths, stamps := f.scan()
		f.pushSettled(ctx, paths, stamps, before)
		before = stamps
	}
}

// scan finds the playbook files in the folder, and each SKILL.md one level down.
func (f *Folder) scan() (paths []string, stamps map[string]stamp) {
	stamps = map[string]stamp{}
	entries, _ := os.ReadDir(f.dir) // a folder that is gone for now has no changes
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(f.dir, entry.Name())
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "readme.") {
			continue
		}
		if !slices.Contains(playbookExtensions, filepath.Ext(name)) {
			path = filepath.Join(path, "SKILL.md")
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths, stamps[path] = append(paths, path), stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return paths, stamps
}

// pushSettled pushes the changed files that were the same at the scan before, so that half a save never goes live.
func (f *Folder) pushSettled(ctx context.Context, paths []string, stamps, before map[string]stamp) {
	// An editor may remove a file while it saves, so it is gone only once two scans have missed it.
	gone := func(path string) bool { return stamps[path] == stamp{} && before[path] == stamp{} }
	maps.DeleteFunc(f.pushed, func(path string, _ stamp) bool { return gone(path) })
	f.release(func(_, path string) bool { return gone(path) })
	for _, path := range paths {
		if stamps[path] != before[path] || stamps[path] == f.pushed[path] {
			continue
		}
		result, err := f.push(ctx, path, stamps[path].size)
		if !domain.IsKind(err, domain.Unavailable) {
			f.pushed[path] = stamps[path]
		}
		if err != nil {
			f.log.Error("a playbook file was not pushed", zap.String("file", path), zap.Error(err))
		} else if result.Changed || result.SettingsChanged {
			f.log.Info("pushed", zap.String("file", path), zap.String("result", result.Message), zap.Strings("warnings", result.Warnings))
		}
	}
}

// release frees the names that their files have given up, and has the files that wait for them pushed again.
func (f *Folder) release(givenUp func(name, path string) bool) {
	maps.DeleteFunc(f.owners, givenUp)
	for path, name := range f.waiting {
		if f.owners[name] == "" {
			delete(f.waiting, path)
			delete(f.pushed, path)
		}
	}
}

func (f *Folder) push(ctx context.Context, path string, size int64) (result handlers.Published, err error) {
	if size > playbookfile.MaxBytes {
		return result, fmt.Errorf("it is larger than %d MB", playbookfile.MaxBytes>>20)
	}
	upload := handlers.FileUpload{Rationale: "The file " + filepath.Base(path) + " changed."}
	if upload.Body, err = os.ReadFile(path); err != nil {
		return result, err
	}
	file, _, err := playbookfile.Parse(upload.Body)
	if err != nil {
		return result, err
	}
	upload.Name = cmp.Or(file.Name, playbookfile.NameOf(path))
	f.release(func(name, owner string) bool { return owner == path && name != upload.Name })
	if owner := f.owners[upload.Name]; owner != "" && owner != path {
		f.waiting[path] = upload.Name
		return result, fmt.Errorf("%s already holds the playbook %q", owner, upload.Name)
	}
	f.owners[upload.Name] = path
	return handlers.PushFile.Do(ctx, f.service, handlers.AsPawl(installation.DefaultWorkspace), &upload)
}
