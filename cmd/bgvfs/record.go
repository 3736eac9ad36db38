package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
	"bgvfs/internal/record"
)

func recordCommand() *cli.Command {
	return &cli.Command{
		Name: "record", Usage: "run a Java program, keep its dumps, logs and profiles, and report", ArgsUsage: "-- COMMAND...",
		Description: `COMMAND may be java, the launcher of a Truffle language, or a script that starts several JVMs.
Standard input, standard output and the exit status are COMMAND's. The report goes to standard error.

   bgvfs record -- java -jar app.jar
   bgvfs record -o before --method 'Shop.*' -- mvn test`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "keep the run in `DIR`, which must be new or empty", DefaultText: "bgvfs-run", TakesFile: true},
			&cli.StringFlag{Name: "method", Usage: "dump only the methods that match Graal's MethodFilter `FILTER`"},
			&cli.BoolFlag{Name: "phases", Usage: "dump a graph after each phase"},
			&cli.BoolFlag{Name: "no-asm", Usage: "keep no machine code, which spares the compiler most of its extra work"},
		},
		Action: taking(1, many, runRecord),
	}
}

func runRecord(c *cli.Context, command []string) error {
	// Otherwise a flag of the command, such as -o, could have been taken for one of ours.
	if start := slices.Index(os.Args, "--") + 1; !slices.Equal(os.Args[start:], command) {
		return misuse(c, "write -- before %s", command[0])
	}
	result, err := record.Run(command, record.Options{
		Dir: c.String("output"), Method: c.String("method"), Phases: c.Bool("phases"), NoAsm: c.Bool("no-asm"), Say: say,
	})
	if err != nil {
		return err
	}
	if result.Dir == "" {
		say("nothing is recorded, as no JVM of JDK 11 or later ran. If a launcher is a native image, use its JVM edition or --jvm")
		return exitCode(result.Status)
	}
	if result.Status == 0 {
		say("the run is in " + result.Dir)
	} else {
		say("the run is in " + result.Dir + ", where hotspot.log has any message of the JVM itself")
	}
	if err := printReport(result.Dir); err != nil {
		say("there is no report: " + err.Error())
	}
	return exitCode(result.Status)
}

func printReport(dir string) error {
	ctx, stop := untilSignalled()
	dumps, err := fs.Open(ctx, dir, fs.Options{Progress: newProgress(), Warn: warn})
	stop()
	clearProgress()
	if err != nil {
		return err
	}
	defer dumps.Close()
	return dumps.Report(os.Stderr)
}
