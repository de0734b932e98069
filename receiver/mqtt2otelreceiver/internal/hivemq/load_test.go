package hivemq

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// loadFiles loads a folder with these files. A content of "-> target" makes a link.
func loadFiles(t *testing.T, files map[string]string) (*Configs, []Warning) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	configs, warnings, err := LoadConfigs(".")
	require.NoError(t, err)
	return configs, warnings
}

func utf16Text(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestUnusableFilesAreNamedAndOthersUsed(t *testing.T) {
	good := pubSubXML("a", "b")
	tooDeep := strings.Repeat("d/", maxDepth) + "d"
	configs, warnings := loadFiles(t, map[string]string{
		"ampersand.xml":    "<config>\n<password>pass&secret</password></config>",
		"cut.xml":          strings.TrimSuffix(good, "</config>"),
		tooDeep + "/c.xml": good,
		"empty.xml":        "",
		"gone.xml":         "-> nowhere",
		"huge.xml":         good + strings.Repeat(" ", maxFileSize),
		"nested.xml":       strings.Repeat("<a>", maxDepth+1) + strings.Repeat("</a>", maxDepth+1),
		"notes.txt":        "<",
		"z/y/x/CONFIG.XML": good,
	})
	assert.Equal(t, []Warning{
		{"ampersand.xml", "skipped: malformed XML at line 2"},
		{"cut.xml", "skipped: malformed XML at line 1"},
		{tooDeep, "skipped: more than 64 folders deep"},
		{"empty.xml", "skipped: malformed XML at line 1"},
		{"gone.xml", "skipped: no such file or directory"},
		{"huge.xml", "skipped: larger than 4 MiB"},
		{"nested.xml", "skipped: elements nested more than 64 deep"},
	}, warnings)
	identity, _ := explain(configs, encodeID("a|b"))
	assert.Equal(t, Found, identity.Status)
}

func TestLinksNeitherLoopNorRepeatAnEntry(t *testing.T) {
	configs, warnings := loadFiles(t, map[string]string{
		"conf/..2026_03_14/config.xml": pubSubXML("a", "b"),
		"conf/..data":                  "-> ..2026_03_14",
		"conf/config.xml":              "-> ..data/config.xml",
		"conf/up":                      "-> ..",
		"same":                         "-> conf",
	})
	assert.Empty(t, warnings)
	identity, _ := explain(configs, encodeID("a|b"))
	require.Equal(t, Found, identity.Status)
	assert.Equal(t, "conf/config.xml", identity.Matches[0].File)
}

func TestConfigsAsPeopleSaveThem(t *testing.T) {
	plain := pubSubXML("größe", "b")
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + plain }
	for name, content := range map[string]string{
		"BOM":             "\ufeff" + declared("UTF-8"),
		"UTF-16":          utf16Text(t, declared("UTF-16")),
		"Latin-1":         strings.Replace(declared("ISO-8859-1"), "öß", "\xf6\xdf", 2),
		"CRLF and indent": strings.ReplaceAll(plain, ">", ">\r\n\t"),
		"CDATA":           strings.Replace(plain, ">b<", "><![CDATA[b]]><!-- c --><", 1),
		"namespace":       strings.Replace(plain, "<config>", `<config xmlns="urn:example">`, 1),
		"commented twin":  "<!--" + plain + "-->" + plain,
		"repeated filter": strings.Replace(plain, "<mqtt-topic-filter>", "<mqtt-topic-filter>b</mqtt-topic-filter><mqtt-topic-filter>", 1),
	} {
		t.Run(name, func(t *testing.T) {
			configs, warnings := loadFiles(t, map[string]string{"config.xml": content})
			assert.Empty(t, warnings)
			identity, _ := explain(configs, encodeID("größe|b"))
			assert.Equal(t, Found, identity.Status)
		})
	}
}

func TestListsAreBounded(t *testing.T) {
	files := map[string]string{}
	for i := range maxWarnings + 3 {
		files[fmt.Sprint("bad", i, ".xml")] = "<"
		files[fmt.Sprint("good", i, ".xml")] = pubSubXML("a", "b")
	}
	configs, warnings := loadFiles(t, files)

	require.Len(t, warnings, maxWarnings+1)
	assert.Equal(t, "3 more files, folders or entries were skipped", warnings[maxWarnings].Cause)
	identity, _ := explain(configs, encodeID("a|b"))
	assert.Len(t, identity.Matches, maxMatches)
	assert.Equal(t, maxWarnings+3, identity.MatchCount)
}

// numbered repeats a format that has a place for the count.
func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestCostlyConfigsStopAtALimitAndSpareTheOthers(t *testing.T) {
	withFilters := func(element, id, filter string, count int) string {
		return strings.Replace(entryXML(element, id, "f"), "<mqtt-topic-filter>",
			numbered("<mqtt-topic-filter>"+filter+"</mqtt-topic-filter>", count)+"<mqtt-topic-filter>", 1)
	}
	const pubSub, kafka = "mqtt-to-pubsub-mapping", "mqtt-to-kafka-mapping"
	for name, c := range map[string]struct{ content, want string }{
		"long ID":              {withFilters(pubSub, strings.Repeat("i", 100_000), "%d", 5000), "limit of 4096 bytes"},
		"ID times filters":     {withFilters(pubSub, strings.Repeat("i", maxValueLength), "%d", 20_000), "limit of 64 MiB"},
		"deep filters":         {withFilters(kafka, "k", "%d"+strings.Repeat("/", 255), 1000), "limit of 64 MiB"},
		"depth in an entry":    {"<bridges><bridge><name>" + strings.Repeat("<a>", 100_000), "more than 64 deep"},
		"stacked declarations": {strings.Repeat(`<?xml version="1.0" encoding="latin1"?>`, 20_000), "malformed XML"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			configs, warnings := loadFiles(t, map[string]string{"bad.xml": c.content, "good.xml": pubSubXML("a", "b")})
			runtime.ReadMemStats(&after)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20))
			require.Len(t, warnings, 1)
			assert.Contains(t, warnings[0].Cause, c.want)
			identity, _ := explain(configs, encodeID("a|b"))
			assert.Equal(t, Found, identity.Status)
		})
	}
}

func TestTheSearchHasLimitsAcrossFiles(t *testing.T) {
	files, large := map[string]string{"good.xml": pubSubXML("a", "b")}, "&"+strings.Repeat(" ", maxFileSize-1000)
	for i := range maxTotalSize/maxFileSize + 1 {
		files[fmt.Sprint(i, ".xml")] = large
	}
	for i := range maxLinks {
		files[fmt.Sprint("link", i)] = "-> ."
	}
	configs, warnings := loadFiles(t, files)
	require.Len(t, warnings, 10)
	assert.Contains(t, warnings[8].Cause, "past the limit of 32 MiB for all XML files")
	assert.Contains(t, warnings[9].Cause, "the search ended at its limit")
	identity, _ := explain(configs, encodeID("a|b"))
	assert.Equal(t, Found, identity.Status)
}

func TestRootOfTheSearch(t *testing.T) {
	configs, _, err := LoadConfigs("testdata/extensions/bridge/conf/config.xml")
	require.NoError(t, err)
	identity, _ := explain(configs, "my-bridge-1")
	assert.Equal(t, Found, identity.Status)

	_, _, err = LoadConfigs("testdata/absent")
	assert.ErrorIs(t, err, fs.ErrNotExist)

	_, warnings := loadFiles(t, map[string]string{"other.xml": "<config><bridge><name>n</name></bridge></config>"})
	assert.Equal(t, []Warning{{".", "no Pub/Sub, Kinesis, Kafka or Bridge entries were found"}}, warnings)
}

func TestLargePlainConfigsAreReadWhole(t *testing.T) {
	const mapping = `<mqtt-to-kafka-mapping><id>m%[1]d</id><cluster-id>c</cluster-id><kafka-topic>readings</kafka-topic><mqtt-topic-filters>
		<mqtt-topic-filter>plant/%[1]d/line/+/cell/+/data/#</mqtt-topic-filter>
		<mqtt-topic-filter>plant/%[1]d/line/+/cell/+/state/#</mqtt-topic-filter></mqtt-topic-filters></mqtt-to-kafka-mapping>`
	files := map[string]string{
		"kafka.xml": "<c><mqtt-to-kafka-mappings>" + numbered(mapping, 13_000) + "</mqtt-to-kafka-mappings></c>",
		"notes.txt": "",
	}
	for i := range maxLinks {
		files[fmt.Sprint("a-link", i)] = "-> notes.txt"
	}
	configs, warnings := loadFiles(t, files)
	assert.Empty(t, warnings)
	_, origin := configs.Explain(Drop{Kind: KindConsumer, Consumer: kafkaPrefix + "m12999", Topic: "plant/12999/line/1/cell/2/state"})
	assert.Equal(t, "plant/12999/line/+/cell/+/state/#", origin.Filter)
}

func TestATopicTellsItsFilterAmongFewOrMany(t *testing.T) {
	for _, count := range []int{2, fewFilters + 1} {
		filters := numbered("<mqtt-topic-filter>+/%d/#</mqtt-topic-filter>", count) + "<mqtt-topic-filter>"
		configs, _ := loadFiles(t, map[string]string{"k.xml": strings.Replace(entryXML("mqtt-to-kafka-mapping", "k", "both/0"),
			"<mqtt-topic-filter>", filters, 1)})
		for topic, want := range map[string]string{"a/1": "+/1/#", "a/0/b": "+/0/#", "both/0": "", "$SYS/1": "", "a": ""} {
			_, origin := configs.Explain(Drop{Kind: KindConsumer, Consumer: kafkaPrefix + "k", Topic: topic})
			assert.Equal(t, want, origin.Filter, "%s among %d", topic, count)
		}
	}
}
