import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Runs the workload in args[0] in Hadoop's local runner, on bytes rather than Strings. */
public class Jobs {
  public static class Words extends Mapper<LongWritable, Text, Text, IntWritable> {
    private final Text word = new Text();
    private final IntWritable one = new IntWritable(1);

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      byte[] bytes = line.getBytes();
      for (int start = 0, end = 0; start < line.getLength(); start = ++end) {
        while (end < line.getLength() && bytes[end] != ' ') end++;
        word.set(bytes, start, end - start);
        found(word, out);
      }
    }

    void found(Text word, Context out) throws IOException, InterruptedException {
      out.write(word, one);
    }
  }

  /** Adds up within the mapper, since a combiner would sort every word first. */
  public static class FrequentWords extends Words {
    private final HashMap<Text, int[]> counts = new HashMap<>(1 << 20);

    @Override
    void found(Text word, Context out) {
      int[] count = counts.get(word);
      if (count == null) counts.put(new Text(word), count = new int[1]);
      count[0]++;
    }

    @Override
    protected void cleanup(Context out) throws IOException, InterruptedException {
      for (var entry : counts.entrySet()) out.write(entry.getKey(), new IntWritable(entry.getValue()[0]));
    }
  }

  public static class Lines extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      out.write(line, NullWritable.get());
    }
  }

  /** Knows that keys start with a random letter, which spares Hadoop the sampling. */
  public static class ByLetter extends Partitioner<Text, NullWritable> {
    @Override
    public int getPartition(Text key, NullWritable value, int partitions) {
      return (key.getBytes()[0] - 'a') * partitions / 26;
    }
  }

  public static class Events extends Mapper<LongWritable, Text, Text, IntWritable> {
    private final Text user = new Text();
    private final IntWritable time = new IntWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      byte[] bytes = line.getBytes();
      int at = 0, seconds = 0;
      while (bytes[at] != '\t') at++;
      user.set(bytes, 0, at);
      while (bytes[++at] != '\t') seconds = 10 * seconds + bytes[at] - '0';
      time.set(seconds);
      out.write(user, time);
    }
  }

  public static class Sessions extends Reducer<Text, IntWritable, Text, IntWritable> {
    private int[] times = new int[1024];

    @Override
    protected void reduce(Text user, Iterable<IntWritable> values, Context out) throws IOException, InterruptedException {
      int count = 0, sessions = 1;
      for (IntWritable value : values) {
        if (count == times.length) times = Arrays.copyOf(times, 2 * count);
        times[count++] = value.get();
      }
      Arrays.sort(times, 0, count);
      for (int i = 1; i < count; i++) if (times[i] - times[i - 1] > 1800) sessions++;
      out.write(user, new IntWritable(sessions));
    }
  }

  public static void main(String[] args) throws Exception {
    int cores = Integer.parseInt(System.getenv("CORES"));
    Configuration conf = new Configuration();
    conf.setInt("mapreduce.local.map.tasks.maximum", cores);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", cores);
    conf.setInt("mapreduce.task.io.sort.mb", 256); // holds a whole map's output
    conf.setFloat("mapreduce.reduce.input.buffer.percent", 0.7f); // reduces read from memory
    conf.setInt("mapreduce.client.completion.pollinterval", 100);
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 64 << 20);
    conf.setInt("io.file.buffer.size", 128 << 10);
    FileSystem.getLocal(conf).setWriteChecksum(false); // the others write no .crc files either
    Job job = Job.getInstance(conf);
    job.setNumReduceTasks(cores);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    switch (args[0]) {
      case "words", "ids" -> {
        job.setMapperClass(args[0].equals("words") ? FrequentWords.class : Words.class);
        job.setReducerClass(IntSumReducer.class);
      }
      case "sort" -> {
        job.setMapperClass(Lines.class);
        job.setPartitionerClass(ByLetter.class);
        job.setOutputValueClass(NullWritable.class);
      }
      case "sessions" -> {
        job.setMapperClass(Events.class);
        job.setReducerClass(Sessions.class);
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
    FileInputFormat.addInputPath(job, new Path(System.getenv("IN")));
    FileOutputFormat.setOutputPath(job, new Path(System.getenv("OUT")));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
