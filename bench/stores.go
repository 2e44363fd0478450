package main

// stores need the servers of scripts/services, whose environment must have been
// sourced. They copy their input there first.
var stores = []workload{fromS3("words-s3", text, "2"), fromS3("tiny-s3", tinyObjects, "1"), fromHDFS()}

const (
	curlS3 = `curl -sSf --no-progress-meter -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --aws-sigv4 "aws:amz:$AWS_REGION:s3" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" `
	// s3Files names every file of the input, in curl's own pattern syntax.
	s3Files = `files="[0-$(($(ls "$IN" | wc -l) - 1))].txt" prefix=bench/$(basename "$IN"); `
	hdfsDir = `dir=hdfs://test/bench-$(basename "$IN"); `
	hdfsDFS = `java -cp "$HADOOP_CONF_DIR:$(scripts/hadoop.sh)" org.apache.hadoop.fs.FsShell ` +
		`-D dfs.client.failover.proxy.provider.test=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider `
)

var tinyObjects = text.spread("tiny-objects", 10_000).fixed(20)

// fromS3 counts words in objects, beside a download of them, some at a time.
func fromS3(name string, in input, downloads string) workload {
	// Only a server on this machine is ever written to.
	const local = `case $AWS_ENDPOINT_URL in http://127.0.0.1:*) ;; *) exit 1 ;; esac; `
	upload := local + s3Files + curlS3 + `-X PUT "$AWS_ENDPOINT_URL/bench"; ` + curlS3 + `-Z -T "$IN/$files" "$AWS_ENDPOINT_URL/$prefix/"`
	return workload{name: name, input: in, contenders: []contender{
		quern("quern wordcount").called("Quern, local files"),
		{name: "Quern, S3", script: s3Files + `exec quern wordcount -o "$OUT" "s3://$prefix/"`, needs: upload},
		{name: "curl, " + downloads + " at a time", needs: local, downloads: true,
			script: s3Files + `exec ` + curlS3 + `-Z --parallel-max ` + downloads + ` "$AWS_ENDPOINT_URL/$prefix/$files" >/dev/null`},
	}}
}

func fromHDFS() workload {
	const local = `test -n "$QUERN_TEST_HDFS" || exit 1; `
	return workload{name: "words-hdfs", input: text, contenders: []contender{
		quern("quern wordcount").called("Quern, local files"),
		{name: "Quern, HDFS", script: hdfsDir + `exec quern wordcount -o "$OUT" "$dir"`,
			needs: local + hdfsDir + hdfsDFS + `-test -e "$dir" || ` + hdfsDFS + `-D dfs.replication=1 -put "$IN" "$dir"`},
		{name: "hdfs dfs -cat", script: hdfsDir + `exec ` + hdfsDFS + `-cat "$dir/*" >/dev/null`, needs: local, downloads: true},
	}}
}
