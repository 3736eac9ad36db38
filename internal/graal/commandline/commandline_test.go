package commandline

import (
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/testdata"
)

func masked(t *testing.T, key, text string) string {
	t.Helper()
	value, err := bgv.ParseValue(text, nil)
	testdata.Must(t, err)
	props := bgv.Props{{Key: key, Value: value}}
	got := MaskProps(props).Text(key)
	testdata.Same(t, "the original", props.Text(key), text)
	return got
}

func TestWhatIsTheCompilersOrTheVMsIsShown(t *testing.T) {
	for _, arguments := range []string{
		"", "unknown", "-Xbatch -Xmx1g -Xss12m -ea -da:shop... -Xlog:gc*:file=gc.log -Xbootclasspath/a:x.jar -Dno.value",
		"-XX:+UseG1GC -XX:-TieredCompilation -XX:MaxRAMPercentage=12.5 -XX:ReservedCodeCacheSize=64m",
		"-XX:CompileCommand=compileonly Shop checkout -XX:LogFile=my dumps/hotspot.log",
		"-Dgraal.Dump=:1 -Djdk.graal.MethodFilter=Shop.* -Djvmci.Compiler=graal -Dpolyglot.engine.CompileOnly=fib",
		"--add-opens=java.base/java.lang=ALL-UNNAMED --enable-preview --sun-misc-unsafe-memory-access=allow -javaagent:agent.jar",
	} {
		testdata.Same(t, arguments, masked(t, ArgumentsKey, arguments), arguments)
	}
}

func TestAllElseIsMasked(t *testing.T) {
	for arguments, want := range map[string]string{
		"-Xmx1g -Ddb.password=secret -ea":            "-Xmx1g -Ddb.password=* -ea",
		"-Dpin=1234 -Dempty= -Dlines=a\nsecret":      "-Dpin=* -Dempty=* -Dlines=*",
		"-Dphrase=a secret -secret --secret=x -ea":   "-Dphrase=* -* -* -ea",
		"-Djavax.net.ssl.keyStorePassword=secret":    "-Djavax.net.ssl.keyStorePassword=*",
		"-Djdk.x=secret -Dsun.java.command=A secret": "-Djdk.x=* -Dsun.java.command=*",
		"-Dgraalish.x=secret -Dpassword:secret":      "-Dgraalish.x=* -*",
		"-Dpolyglot.inspect.KeyStorePassword=secret": "-Dpolyglot.inspect.KeyStorePassword=*",
		"-javaagent:my agent.jar=key=secret":         "-javaagent:my agent.jar=*",
		"-agentlib:jdwp=secret -Xrunjdwp:secret":     "-agentlib:jdwp=* -Xrunjdwp:*",
		"-XX:OnError=curl -u me:secret -XPOST -ea":   "-XX:OnError=* -* -* -ea",
		"-XX:StartFlightRecording=name=secret":       "-XX:StartFlightRecording=*",
		"secret -ea":                                 "-* -ea",
	} {
		want = strings.ReplaceAll(want, "*", mask)
		testdata.Same(t, arguments, masked(t, ArgumentsKey, arguments), want)
		testdata.Same(t, "a cut of a cut", masked(t, ArgumentsKey, want), want)
	}
}

func TestTheProgramKeepsOnlyItsName(t *testing.T) {
	testdata.Same(t, "no arguments", masked(t, commandKey, "shop.Main"), "shop.Main")
	testdata.Same(t, "a jar", masked(t, commandKey, "app.jar --token secret"), "app.jar <masked>")
	testdata.Same(t, "another property", masked(t, "date", "Fri Dec 25"), "Fri Dec 25")
}
