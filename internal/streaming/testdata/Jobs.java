import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs Streaming jobs in local mode, all in this JVM. Each argument is a file of
 * words that end in NUL; FILE.result gets the exit status and the counters.
 */
public class Jobs extends StreamJob {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Configuration conf = new Configuration();
      conf.set("hadoop.tmp.dir", Path.of("hadoop-tmp").toAbsolutePath().toString());
      conf.set("mapreduce.jobtracker.staging.root.dir", "${hadoop.tmp.dir}/staging");
      conf.setInt("mapreduce.client.progressmonitor.pollinterval", 20);
      conf.setInt("mapreduce.client.completion.pollinterval", 20);
      conf.setInt("mapreduce.task.io.sort.mb", 4);
      conf.setBoolean("fs.file.impl.disable.cache", true); // or jobs would share a block size
      Jobs job = new Jobs();
      int status;
      try {
        status = ToolRunner.run(conf, job, Files.readString(Path.of(file)).split("\0"));
      } catch (Exception e) {
        e.printStackTrace();
        status = 1; // as the JVM's would be
      }
      Files.writeString(Path.of(file + ".result"), "status " + status + "\n" + (status == 0 ? job.counters() : ""));
    }
    System.exit(0);
  }

  String counters() throws Exception {
    StringBuilder text = new StringBuilder();
    for (Counters.Counter c : running_.getCounters().getGroup("test")) {
      text.append("counter test." + c.getName() + " " + c.getValue() + "\n");
    }
    return text.toString();
  }
}
