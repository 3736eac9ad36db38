/** A hot call that is not inlined, a method whose code is too large to install, and one that is compiled again and again. */
public class Depot {
    static final int[] STOCK = new int[64];
    static long sink;

    static int weigh(int parcel) {
        int grams = 0;
        for (int i = 0; i < STOCK.length; i++) {
            grams += STOCK[i] * parcel;
        }
        for (int i = 1; i < STOCK.length; i++) {
            grams ^= STOCK[i - 1] + STOCK[i] * grams;
        }
        return grams;
    }

    static int load(int[] parcels) {
        int total = 0;
        for (int parcel : parcels) {
            total += weigh(parcel);
        }
        return total;
    }

    static String label(int parcel) {
        StringBuilder text = new StringBuilder();
        text.append(parcel).append('/').append(parcel * 3L).append('/').append(parcel % 7 == 0);
        return text.reverse().toString();
    }

    static int route(int zone) {
        if (zone == 1) return 10;
        if (zone == 2) return 25;
        if (zone == 3) return 45;
        if (zone == 4) return 70;
        return 0;
    }

    public static void main(String[] args) {
        int[] parcels = new int[8];
        for (int zone = 0; zone < 5; zone++) {
            for (int i = 0; i < 20_000; i++) {
                sink += route(zone) + load(parcels) + label(i).length();
            }
        }
    }
}
