import java.nio.file.Path;
import java.time.Duration;
import java.util.function.IntFunction;
import jdk.jfr.Recording;

/** Writes a recording of three chunks, with lambdas, arrays and names beyond ASCII in its stacks. */
public class Busy {
    static volatile Object kept;

    static void größe(IntFunction<Object> make) {
        long end = System.nanoTime() + 400_000_000;
        for (int i = 0; i % 1000 != 0 || System.nanoTime() < end; i++) {
            kept = make.apply(i);
        }
    }

    static void 数える() {
        größe(i -> i % 2 == 0 ? new int[i % 50][1] : "n" + i);
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.ObjectAllocationSample").with("throttle", "200/s").withStackTrace();
            recording.enable("jdk.JVMInformation").with("period", "beginChunk");
            recording.enable("jdk.GarbageCollection");
            recording.start();
            for (int chunk = 0; chunk < 3; chunk++) {
                Thread worker = new Thread(Busy::数える, "wörker " + chunk);
                worker.start();
                worker.join();
                if (chunk < 2) {
                    // The start of another recording ends the chunk.
                    new Recording().start();
                }
            }
            recording.dump(Path.of(args[0]));
        }
    }
}
