/** A method that deoptimizes three times, a call that is not inlined, and a counted loop. */
public class Fare {
    interface Ticket {
        int zone();
    }

    record Single(int zone) implements Ticket {}

    record Season(int zone) implements Ticket {}

    static final int[] PRICES = {240, 310, 420};
    static long sink;

    static int fare(Ticket ticket, int riders) {
        int zone = ticket.zone();
        int price = PRICES[zone];
        if (riders > 9) {
            price -= 50;
        }
        return price * riders;
    }

    static int stops(int zone) {
        return zone == 0 ? 1 : 2 + stops(zone - 1);
    }

    static int takings(int[] fares) {
        int total = 0;
        for (int i = 0; i < fares.length; i++) {
            total += fares[i];
        }
        return total;
    }

    static void sell(Ticket ticket, int riders) {
        for (int i = 0; i < 20_000; i++) {
            sink += fare(ticket, riders);
        }
    }

    public static void main(String[] args) {
        Ticket season = new Season(1);
        sell(new Single(1), 2);
        sell(season, 2);
        sell(season, 12);
        try {
            fare(new Single(3), 2);
        } catch (ArrayIndexOutOfBoundsException e) {
            sell(season, 2);
        }
        int[] fares = new int[40];
        for (int i = 0; i < 20_000; i++) {
            sink += stops(i % 8) + takings(fares);
        }
    }
}
