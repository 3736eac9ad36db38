import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Runs the generated programs that the arguments name. It prints what it sees as rows:
 *
 * <pre>
 * bytes PROGRAM COUNT           what the first compiled code allocated in 64 calls
 * trip  PROGRAM CHECK THREAD    the check was made to fail, in a thread that did nothing else
 * </pre>
 *
 * The VM's log gives the thread of each trap, which ties the trap to the check that caused it.
 */
public class Driver {
    /** Whether the latest call of a program began in code that Graal compiled. */
    static boolean compiled;

    public static void main(String[] names) throws Exception {
        // With several shapes loaded, a call of area() is inlined behind a type check.
        new Square();
        new Circle();
        new Triangle();
        for (String name : names) {
            Program program = (Program) Class.forName(name).getDeclaredConstructor().newInstance();
            runUntilCompiled(program);
            System.out.println("bytes\t" + name + "\t" + allocatedBytes(program));
            for (int check = 0; check < program.trips(); check++) {
                runUntilCompiled(program);
                System.out.println("trip\t" + name + "\t" + check + "\t" + trip(program, check));
            }
        }
    }

    static void runUntilCompiled(Program program) throws InterruptedException {
        compiled = false;
        for (int i = 1; !compiled; i++) {
            program.run(i % 16);
            if (i % 1024 == 0 && i > 8192) {
                Thread.sleep(5); // leaves the processor to the compiler
            }
            if (i > 20_000_000) {
                throw new IllegalStateException("Graal did not compile " + program);
            }
        }
    }

    static long allocatedBytes(Program program) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        threads.getCurrentThreadAllocatedBytes(); // the first call itself allocates
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 64; i++) {
            program.run(i % 16);
        }
        long after = threads.getCurrentThreadAllocatedBytes();
        if (!compiled) {
            throw new IllegalStateException(program + " left its compiled code while it was measured");
        }
        return after - before;
    }

    /** Makes a check fail once, and returns the kernel's id of the thread in which it failed. */
    static String trip(Program program, int check) throws InterruptedException {
        String[] id = new String[1];
        Thread thread = new Thread(() -> {
            try {
                id[0] = Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString();
                program.run(1);
            } catch (java.io.IOException e) {
                throw new java.io.UncheckedIOException(e);
            } catch (RuntimeException expected) {
                // Most checks throw when they fail.
            }
        });
        program.setFailing(check, true);
        thread.start();
        thread.join();
        program.setFailing(check, false);
        return id[0];
    }
}

abstract class Program {
    static int rounds = 5;
    static int result;

    abstract Object run(int x);

    abstract int trips();

    abstract void setFailing(int check, boolean failing);
}

/** The VM is told never to inline these methods. */
class Callee {
    static int number(int x) { return x + 1; }

    static void take(Object o) {}
}

final class Cell {
    int value;
    Object next;

    Cell(int value) { this.value = value; }

    int get() { return value; }
}

interface Shape {
    int area();
}

final class Square implements Shape {
    public int area() { return 4; }
}

final class Circle implements Shape {
    public int area() { return 3; }
}

final class Triangle implements Shape {
    public int area() { return 2; }
}
