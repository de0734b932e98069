package expr

import (
	"cmp"
	"context"
	"errors"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// xmlEdit is one of the methods of xmltree.Editor.
type xmlEdit func(editor xmltree.Editor, text string) (string, error)

// xmlConverters stand in for those of OTTL that take an XPath, whose queries cannot be charged.
func xmlConverters(maxDepth int) []factory {
	type queryArguments struct {
		Target textGetter
		XPath  string
	}
	return []factory{
		newConverter("GetXML", func(args *queryArguments) (exprFunc, error) {
			return editXML(args.Target, args.XPath, maxDepth, xmltree.Editor.Get)
		}),
		newConverter("RemoveXML", func(args *queryArguments) (exprFunc, error) {
			return editXML(args.Target, args.XPath, maxDepth, xmltree.Editor.Remove)
		}),
		newConverter("ConvertAttributesToElementsXML", func(args *struct {
			Target textGetter
			XPath  ottl.Optional[string]
		},
		) (exprFunc, error) {
			return editXML(args.Target, cmp.Or(args.XPath.Get(), "//@*"), maxDepth, xmltree.Editor.AttributesToElements)
		}),
		newConverter("ConvertTextToElementsXML", func(args *struct {
			Target             textGetter
			XPath, ElementName ottl.Optional[string]
		},
		) (exprFunc, error) {
			return editXML(args.Target, cmp.Or(args.XPath.Get(), "/"), maxDepth, func(editor xmltree.Editor, text string) (string, error) {
				return editor.TextToElements(text, cmp.Or(args.ElementName.Get(), "value"))
			})
		}),
		newConverter("InsertXML", func(args *insertArguments) (exprFunc, error) { return insertXML(args, maxDepth) }),
	}
}

func editXML(target textGetter, source string, maxDepth int, edit xmlEdit) (exprFunc, error) {
	query, err := xmltree.Compile(source)
	return mapText(target, func(env *Env, text string) (string, error) {
		edited, err := edit(xmltree.Editor{Query: query, MaxDepth: maxDepth, Budget: env.Payload.Budget}, text)
		return edited, env.failIfTooDeep(err)
	}), err
}

type insertArguments struct {
	Target      textGetter
	XPath       string
	SubDocument textGetter
}

func insertXML(args *insertArguments, maxDepth int) (exprFunc, error) {
	query, err := xmltree.Compile(args.XPath)
	return func(ctx context.Context, env *Env) (any, error) {
		text, textErr := args.Target.Get(ctx, env)
		fragment, fragmentErr := args.SubDocument.Get(ctx, env)
		if err := errors.Join(textErr, fragmentErr); err != nil {
			return nil, err
		}
		edited, err := xmltree.Editor{Query: query, MaxDepth: maxDepth, Budget: env.Payload.Budget}.Insert(text, fragment)
		return edited, env.failIfTooDeep(err)
	}, err
}

// failIfTooDeep makes a document past limits.payload_depth the rule's failure, as the payload itself would be.
func (e *Env) failIfTooDeep(err error) error {
	if errors.Is(err, value.ErrTooDeep) {
		return e.failPayload(err)
	}
	return err
}
