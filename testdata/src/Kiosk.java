import java.util.ArrayList;
import java.util.List;

/** A program for a profiler: a hot line, a hot call that is not inlined, and an object that escapes. */
public class Kiosk {
    record Sale(int item, long cents) {}

    static final int[] PRICES = new int[64];
    static Sale last;

    static long tax(long cents) {
        long tax = 0;
        for (int i = 0; i < PRICES.length; i++) {
            tax += PRICES[i] * cents;
        }
        for (int i = 1; i < PRICES.length; i++) {
            tax ^= PRICES[i - 1] + PRICES[i] * tax;
        }
        return tax;
    }

    static long discount(long cents, int item) {
        return cents % (item + 7) + cents / (item + 3) % (item + 11);
    }

    static long sell(List<Integer> basket) {
        long total = 0;
        for (int item : basket) {
            total += discount(total + 1_000_003, item);
            last = new Sale(item, total);
            if (item % 16 == 0) {
                total += tax(total);
            }
        }
        return total;
    }

    public static void main(String[] args) {
        List<Integer> basket = new ArrayList<>();
        for (int i = 0; i < PRICES.length; i++) {
            PRICES[i] = i;
            basket.add(i);
        }
        long total = 0;
        for (int i = 0; i < 20_000; i++) {
            total += tax(i);
        }
        for (int i = 0; i < 2_500_000; i++) {
            total += sell(basket);
        }
        System.out.println(total);
    }
}
