package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"github.com/dustin/go-humanize"

	"github.com/quern/quern/storage/internal/remote"
)

// A cluster is a connection to one name service.
type cluster struct {
	client      *hdfs.Client
	web         []string     // each name node's WebHDFS root
	active      atomic.Int32 // the index in web that answered last
	replication int
	blockSize   int64
	umask       fs.FileMode
}

// name returns the path within the cluster that a URL stands for.
func name(url string) string {
	_, rest := remote.Split(url)
	return path.Clean("/" + rest)
}

// describe makes err name the whole URL, as the client knows only the path.
func describe(op, url string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if thrown, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err); ok {
		reason, _, _ := strings.Cut(thrown.Message(), "\n")
		err = fmt.Errorf("%w: %s", err, reason)
	}
	return &fs.PathError{Op: op, Path: url, Err: err}
}

// serviceOf returns the name service or name node that an authority stands for.
func serviceOf(conf hadoopconf.HadoopConf, authority string) string {
	if fallback := conf["fs.defaultFS"]; authority == "" && strings.HasPrefix(fallback, "hdfs://") {
		authority, _ = remote.Split(fallback)
	}
	return authority
}

func clientOptions(conf hadoopconf.HadoopConf, service string) (options hdfs.ClientOptions, err error) {
	options = hdfs.ClientOptionsFromConf(conf)
	if options.Addresses = conf.NamenodesForNameservice(service); len(options.Addresses) == 0 {
		if _, _, err := net.SplitHostPort(service); err != nil {
			service += ":8020"
		}
		options.Addresses = []string{service}
	}
	options.NamenodeDialFunc, options.DatanodeDialFunc = remote.Dial, remote.Dial
	if file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION"); file != "" {
		options.Token, err = hdfs.LoadDelegationTokenFile(file)
		return options, err
	}
	if options.KerberosClient != nil {
		return options, errors.New("the cluster uses Kerberos: save a token with `hdfs fetchdt FILE` and set HADOOP_TOKEN_FILE_LOCATION=FILE")
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
		me, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
		}
		options.User = me.Username
	}
	return options, nil
}

func connect(authority string) (*cluster, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, err
	}
	service := serviceOf(conf, authority)
	if service == "" {
		return nil, errors.New("no name node: put one in the URL, or set HADOOP_CONF_DIR to a configuration with fs.defaultFS")
	}
	options, err := clientOptions(conf, service)
	if err != nil {
		return nil, err
	}
	c := &cluster{web: webRoots(conf, service, options.Addresses[0])}
	if c.client, err = hdfs.NewClient(options); err != nil {
		return nil, fmt.Errorf("cannot reach the name node at %s: %w", strings.Join(options.Addresses, " or "), err)
	}
	if err := c.configureWrites(conf); err != nil {
		return nil, errors.Join(err, c.client.Close())
	}
	return c, nil
}

// configureWrites prefers the client's settings to the name node's, as Hadoop does.
func (c *cluster) configureWrites(conf hadoopconf.HadoopConf) error {
	defaults, err := c.client.ServerDefaults()
	if err != nil {
		return fmt.Errorf("the name node does not answer: %w", err)
	}
	setting := func(key string, fallback any) string {
		return cmp.Or(strings.TrimSpace(conf[key]), fmt.Sprint(fallback))
	}
	replication, err1 := strconv.Atoi(setting("dfs.replication", defaults.Replication))
	umask, err2 := strconv.ParseUint(setting("fs.permissions.umask-mode", "022"), 8, 9)
	size := strings.ToLower(setting("dfs.blocksize", defaults.BlockSize))
	if strings.ContainsAny(size, "kmgt") {
		size += "i" // Hadoop's suffixes are powers of two
	}
	blockSize, err3 := humanize.ParseBytes(size)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return fmt.Errorf("dfs.replication, dfs.blocksize or fs.permissions.umask-mode: %w", err)
	}
	c.replication, c.blockSize, c.umask = replication, int64(blockSize), fs.FileMode(umask)
	return nil
}
