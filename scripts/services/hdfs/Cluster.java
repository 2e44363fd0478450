import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/** Runs HDFS in the current directory, for hdfs.sh. */
public class Cluster {
  static final String[] HOSTS = {"dn1", "dn2", "dn3"};

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("dfs.namenode.fs-limits.min-block-size", "4096");
    conf.set("dfs.heartbeat.interval", "1");
    conf.set("dfs.namenode.redundancy.considerLoad", "false");
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File("data"))
        .nnTopology(MiniDFSNNTopology.simpleHATopology())
        .numDataNodes(HOSTS.length).hosts(HOSTS).build();
    // The first name node stays on standby, so every client has to fail over.
    cluster.transitionToActive(1);
    cluster.waitActive();
    writeClientConf(cluster);
    for (String host : HOSTS) Files.createFile(Path.of(host + ".running"));
    Files.createFile(Path.of("ready"));
    obey(cluster);
  }

  static void writeClientConf(MiniDFSCluster cluster) throws Exception {
    Configuration conf = new Configuration(false);
    conf.set("fs.defaultFS", "hdfs://test");
    conf.set("dfs.nameservices", "test");
    conf.set("dfs.ha.namenodes.test", "nn0,nn1");
    for (int i = 0; i < 2; i++) {
      conf.set("dfs.namenode.rpc-address.test.nn" + i, "127.0.0.1:" + cluster.getNameNodePort(i));
      conf.set("dfs.namenode.http-address.test.nn" + i,
          "127.0.0.1:" + cluster.getNameNode(i).getHttpAddress().getPort());
    }
    try (OutputStream out = Files.newOutputStream(Path.of("conf/hdfs-site.xml"))) {
      conf.writeXml(out);
    }
  }

  /** Keeps each data node stopped for as long as the file HOST.stop exists. */
  static void obey(MiniDFSCluster cluster) throws Exception {
    var stopped = new java.util.HashMap<String, MiniDFSCluster.DataNodeProperties>();
    for (; ; Thread.sleep(50)) {
      for (String host : HOSTS) {
        boolean stop = Files.exists(Path.of(host + ".stop"));
        if (stop && !stopped.containsKey(host)) {
          int index = 0;
          while (!cluster.getDataNodes().get(index).getDatanodeId().getHostName().equals(host)) index++;
          stopped.put(host, cluster.stopDataNode(index));
          Files.delete(Path.of(host + ".running"));
        } else if (!stop && stopped.containsKey(host)) {
          cluster.restartDataNode(stopped.remove(host), true);
          cluster.waitActive();
          Files.createFile(Path.of(host + ".running"));
        }
      }
    }
  }
}
