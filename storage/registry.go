package storage

import (
	"context"
	"fmt"
	"strings"
)

// stores is written only while packages initialize.
var stores = map[string]Store{}

// optional maps the schemes that Quern supports to the package that adds each.
var optional = map[string]string{"s3": "s3", "s3a": "s3", "hdfs": "hdfs"}

// Register makes store serve URLs of the given scheme. Call it from init.
func Register(scheme string, store Store) { stores[scheme] = store }

// For returns the store that serves path.
func For(path string) (Store, error) {
	scheme, ok := Scheme(path)
	if !ok {
		return Local{}, nil
	}
	if store, ok := stores[scheme]; ok {
		return store, nil
	}
	if pkg, ok := optional[scheme]; ok {
		return nil, fmt.Errorf(`%s: this program was built without %s:// support; add: import _ "github.com/quern/quern/storage/%s"`, path, scheme, pkg)
	}
	return nil, fmt.Errorf("%s: unknown kind of storage %s://", path, scheme)
}

// OutputAt names the job that will publish dir, in the store that serves it.
func OutputAt(ctx context.Context, dir string) (Output, error) {
	store, err := For(dir)
	if err != nil {
		return nil, err
	}
	return store.Output(ctx, dir)
}

// Scheme returns the scheme of path, if it is a URL.
func Scheme(path string) (scheme string, ok bool) {
	scheme, _, ok = strings.Cut(path, "://")
	return strings.ToLower(scheme), ok && !strings.Contains(scheme, "/")
}
