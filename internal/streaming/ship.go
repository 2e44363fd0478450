package streaming

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/quern/quern/storage"
)

// All that a job ships is a side file, named by one of these prefixes and its
// escaped path in the task's directory.
const (
	filePrefix    = "file:"
	archivePrefix = "archive:"
	confPrefix    = "conf:"
	// maxUnasked is the largest file that is shipped because a command names it.
	maxUnasked = 64 << 20
)

// A cargo is what a job ships.
type cargo struct {
	sources map[string]string // by the name of the side file
	links   map[string]string // the source of each name in the task's directory
}

// ship returns the flags that send the job's files to every worker.
func (l commandLine) ship(p Properties) (flags []string, err error) {
	c := cargo{map[string]string{}, map[string]string{}}
	if err := c.addAsked(l, p); err != nil {
		return nil, err
	}
	for _, name := range []string{mapperProperty, combinerProperty, reducerProperty} {
		if command, ok := p[name]; ok {
			p[name] = shortenProgram(command, l.options["file"])
			c.addNamed(splitCommand(p[name]))
		}
	}
	for i, source := range l.confFiles() {
		c.sources[fmt.Sprintf("%s%05d", confPrefix, i)] = source
	}
	for _, name := range slices.Sorted(maps.Keys(c.sources)) {
		flags = append(flags, "--file="+name+"="+c.sources[name])
	}
	return flags, nil
}

// addAsked adds what the options and properties list.
func (c cargo) addAsked(l commandLine, p Properties) error {
	for _, kind := range []struct{ prefix, list, old, property string }{
		{filePrefix, "files", "cacheFile", "mapreduce.job.cache.files"},
		{archivePrefix, "archives", "cacheArchive", "mapreduce.job.cache.archives"},
	} {
		lists := slices.Concat(l.options[kind.list], l.options[kind.old], []string{p[kind.property]})
		for _, uri := range strings.FieldsFunc(strings.Join(lists, ","), func(c rune) bool { return c == ',' }) {
			source, alias, _ := strings.Cut(uri, "#")
			if err := c.add(kind.prefix, localPath(source), alias); err != nil {
				return fmt.Errorf("-%s %s: %w", kind.list, uri, err)
			}
		}
	}
	for _, source := range l.options["file"] {
		if err := c.add(filePrefix, localPath(source), ""); err != nil {
			return fmt.Errorf("-file %s: %w", source, err)
		}
	}
	for _, text := range l.options[ownFile] {
		alias, source, named := strings.Cut(text, "=")
		if !named || strings.Contains(alias, "/") {
			alias, source = "", text
		}
		if err := c.add(filePrefix, source, alias); err != nil {
			return fmt.Errorf("--file %s: %w", text, err)
		}
	}
	return nil
}

func (c cargo) add(prefix, source, alias string) error {
	link := cmp.Or(alias, path.Base(filepath.ToSlash(source)))
	if !filepath.IsLocal(link) || link == "." {
		return fmt.Errorf("%q cannot name a file in the task's directory; add #NAME", link)
	}
	if other, taken := c.links[link]; taken && path.Clean(other) != path.Clean(source) {
		return fmt.Errorf("%s is shipped as %s already; add #NAME", other, link)
	}
	c.links[link] = source
	store, err := storage.For(source)
	if err != nil {
		return err
	}
	ctx := context.Background()
	file, err := store.Stat(ctx, source)
	if err != nil {
		return err
	}
	if !file.Dir {
		c.sources[prefix+url.QueryEscape(link)] = source
		return nil
	}
	return c.addTree(ctx, store, source, link)
}

func (c cargo) addTree(ctx context.Context, store storage.Store, dir, link string) error {
	var mu sync.Mutex // a store may walk in parallel
	_, err := store.Walk(ctx, dir, func(rel string, isDir bool) bool {
		mu.Lock()
		defer mu.Unlock()
		if !isDir {
			c.sources[filePrefix+url.QueryEscape(link+"/"+rel)] = strings.TrimSuffix(dir, "/") + "/" + rel
		}
		return isDir
	})
	return err
}

// addNamed ships the files that a command names by relative paths. Hadoop's
// local mode finds them by running tasks in the launch directory, which is not
// safe for tasks that run at once.
func (c cargo) addNamed(words []string) {
	for _, word := range words {
		link := path.Clean(filepath.ToSlash(word))
		top, _, _ := strings.Cut(link, "/")
		if c.links[top] != "" || c.links[link] != "" || !filepath.IsLocal(word) {
			continue
		}
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && info.Size() <= maxUnasked {
			c.sources[filePrefix+url.QueryEscape(link)] = word
		}
	}
}

// shortenProgram calls a program by its base name if it is one of the shipped files.
func shortenProgram(command string, shipped []string) string {
	words := splitCommand(command)
	if len(words) == 0 {
		return command
	}
	program, _ := os.Stat(words[0])
	for _, source := range shipped {
		if info, err := os.Stat(source); err == nil && program != nil && os.SameFile(info, program) {
			return strings.Replace(command, words[0], filepath.Base(source), 1)
		}
	}
	return command
}

// splitPaths cuts a list at the commas that are not within braces.
func splitPaths(list string) (paths []string) {
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			paths, start = append(paths, list[start:i]), i+1
		}
	}
	return append(paths, list[start:])
}

// localPath turns a file: URI into a path, and leaves anything else.
func localPath(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:/"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return uri
}

// locate resolves an input or output path against the default file system.
func (p Properties) locate(name string) string {
	root := strings.TrimSuffix(p["fs.defaultFS"], "/")
	_, remote := storage.Scheme(name)
	if remote || name == "-" || strings.HasPrefix(name, "file:/") || root == "" || root == "local" || strings.HasPrefix(root, "file:") {
		return localPath(name)
	}
	if _, hasScheme := storage.Scheme(root + "/"); !hasScheme {
		root = "hdfs://" + root
	}
	if strings.HasPrefix(name, "/") {
		return root + name
	}
	home := os.Getenv("HADOOP_USER_NAME")
	if u, err := user.Current(); err == nil && home == "" {
		home = u.Username
	}
	return root + path.Join("/user", home, name)
}
