package mqtt2otelreceiver

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// pages returns the text of the READMEs and the manual, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "examples/*/*.md", "receiver/*/*.md"} {
		paths, err := filepath.Glob("../../" + pattern)
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			texts[path] = string(text)
		}
	}
	return texts
}

// receiversIn returns the receiver configs in a block: those under receivers, or the block if it lists rules.
func receiversIn(block map[string]any) (configs []any) {
	if block["metrics"] != nil || block["logs"] != nil || block["traces"] != nil {
		return []any{block}
	}
	receivers, _ := block["receivers"].(map[string]any)
	for id, config := range receivers {
		if strings.HasPrefix(id, "mqtt2otel") {
			configs = append(configs, config)
		}
	}
	return configs
}

func TestConfigBlocksInTheDocsAreValid(t *testing.T) {
	paths := pages(t)
	t.Chdir("../..")
	checked := 0
	for path, text := range paths {
		for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
			retrieved, err := confmap.NewRetrievedFromYAML([]byte(block[1]))
			require.NoError(t, err)
			conf, err := retrieved.AsConf()
			require.NoError(t, err, "%s:\n%s", path, block[1])
			for _, raw := range receiversIn(conf.ToStringMap()) {
				cfg := NewFactory().CreateDefaultConfig()
				require.NoError(t, confmap.NewFromStringMap(raw.(map[string]any)).Unmarshal(cfg), "%s:\n%s", path, block[1])
				assert.NoError(t, confmap.Validate(cfg), "%s:\n%s", path, block[1])
				checked++
			}
		}
	}
	assert.Greater(t, checked, 10)
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			if link[2] == "" {
				continue
			}
			var slugs []string
			for _, title := range heading.FindAllStringSubmatch(texts[target], -1) {
				slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, slugs, link[2], "%s links to %s", path, target)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "../../docs/README.md"
	texts := pages(t)
	for path := range texts {
		page, inManual := strings.CutPrefix(path, "../../docs/")
		if inManual && path != index {
			assert.Contains(t, texts[index], "]("+page+")")
		}
	}
}
