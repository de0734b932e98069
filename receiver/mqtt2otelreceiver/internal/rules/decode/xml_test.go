package decode

import "testing"

func TestXMLFromOtherWriters(t *testing.T) {
	assertReads(t, as("xml"), map[string]string{
		`<t unit="&deg;C">a&nbsp;b &micro;</t>`:                  "{\"t\":{\"@unit\":\"°C\",\"#text\":\"a\u00a0b µ\"}}",
		`<?xml version="1.1"?><t>1</t>`:                          `{"t":"1"}`,
		"<?xml version='1.1' encoding='ISO-8859-1'?><t>\xb0</t>": `{"t":"°"}`,
	})
}
