/** One method that ends with no allocation, lock or bounds check, and one that keeps each of them. */
public class Till {
    static final class Sum {
        int cents;

        synchronized void add(int price) {
            cents += price;
        }
    }

    static final Sum DAY = new Sum();
    static int[] kept;
    static long sink;

    static int clean(int a, int b) {
        int[] prices = {a, b};
        Sum sum = new Sum();
        sum.add(prices[0]);
        sum.add(prices[1]);
        return sum.cents;
    }

    static void allocates(int a) {
        kept = new int[] {a, a};
    }

    static void locks(int a) {
        DAY.add(a);
    }

    static int indexes(int[] prices, int a, int b) {
        return prices[a] + prices[b];
    }

    // This check has failed before, so it is compiled to throw, and not to deoptimize.
    static int probes(int[] prices, int a) {
        try {
            return prices[a];
        } catch (ArrayIndexOutOfBoundsException e) {
            return 0;
        }
    }

    public static void main(String[] args) {
        int[] prices = {240, 310, 420};
        for (int i = 0; i < 20_000; i++) {
            allocates(i);
            locks(i);
            sink += clean(i, 1) + indexes(prices, i % 3, i % 2) + probes(prices, i % 4);
        }
    }
}
