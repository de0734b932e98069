package expr

import (
	"cmp"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
)

// xmlConverters stand in for those of OTTL that take an XPath.
var xmlConverters = map[string]converter{
	"GetXML": xmlEditor("", params("target", "xpath"), func(editor xmltree.Editor, args []operand) (string, error) {
		return editor.Get(args[0].String())
	}),
	"RemoveXML": xmlEditor("", params("target", "xpath"), func(editor xmltree.Editor, args []operand) (string, error) {
		return editor.Remove(args[0].String())
	}),
	"InsertXML": xmlEditor("", params("target", "xpath", "sub_document"), func(editor xmltree.Editor, args []operand) (string, error) {
		return editor.Insert(args[0].String(), args[2].String())
	}),
	"ConvertAttributesToElementsXML": xmlEditor("//@*", params("target", "xpath?"),
		func(editor xmltree.Editor, args []operand) (string, error) {
			return editor.AttributesToElements(args[0].String())
		}),
	"ConvertTextToElementsXML": xmlEditor("/", params("target", "xpath?", "element_name?"),
		func(editor xmltree.Editor, args []operand) (string, error) {
			return editor.TextToElements(args[0].String(), cmp.Or(args[2].String(), "value"))
		}),
}

func xmlEditor(defaultQuery string, params []string, edit func(xmltree.Editor, []operand) (string, error)) converter {
	bind := func(site *callSite) (function, error) {
		maxDepth := site.maxDepth
		query, err := compileXPath(site, cmp.Or(site.text(1), defaultQuery))
		return func(env *Env, args []operand) (operand, error) {
			if err := requireText(args[0]); err != nil {
				return operand{}, err
			}
			edited, err := edit(xmltree.Editor{Query: query, MaxDepth: maxDepth, Budget: env.Budget}, args)
			return textResult(edited), err
		}, err
	}
	return converter{params: params, nils: nilInConditions, bind: bind}
}
