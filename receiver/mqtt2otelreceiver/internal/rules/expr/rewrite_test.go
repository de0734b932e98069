package expr

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestRewrite(t *testing.T) {
	for source, want := range map[string]string{
		`data["a<b"][0]`:         `data["a<b"][0]`,
		`not (qos+1)*2>=4`:       `not  Compare((qos+1)*2,">=",4) `,
		`F(G(1)[0])[H(2)[1]][3]`: `At(At(F(At(G(1),0)),At(H(2),1)),3)`,
	} {
		assert.Equal(t, want, tokens(sourceToken.FindAllString(source, -1)).rewrite())
	}
}

func TestAConfigCannotCallTheIndexer(t *testing.T) {
	_, err := newCompiler(t).Expression(indexer+`(data, 0)`, Scope{})
	assert.ErrorContains(t, err, "undefined function")
}

func FuzzWhatOTTLTakesCompilesAndRuns(f *testing.F) {
	for _, seed := range []string{
		`data["a"][-1]`, `not(qos<1 or (qos+1)*2!=4)and"a"==topic`, `Split(topic,"/") [ -1 ]=="x"`, `{"a":Keys(data)[0] "b":[1.5e-3]}!=nil`,
		`(qos<0or(0)!=1.e3and 0x01==0x0for 1==1)`, `(qos<0or(0)!=0)`,
		`Format("%[2]*d %%%s",[data["a"][0],2])`, `IsMatch(target=topic,pattern="\"<")`, `Try(ParseJSON(payload)["a"][data["a"][0]],0x01)`,
	} {
		f.Add(seed)
	}
	compiler := newCompiler(f)
	parser, err := newParser(compiler.converters().public, func(*path) {})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, source string) {
		if len(source) > 80 || tokens(sourceToken.FindAllString(source, -1)).depth() > 4 {
			t.Skip("OTTL's parser takes exponential time for brackets in brackets")
		}
		env := newEnv(t, `{"a":[1,"2"]}`)
		if _, err := parser.ParseValueExpression(source); err == nil {
			if x, err := compiler.Expression(config.Expression(source), Scope{}); err == nil {
				_, _ = x.Eval(env)
			} else {
				assert.Regexp(t, "exists only|none of the rule's", err.Error())
			}
		}
		if _, err := parser.ParseCondition(source); err == nil {
			if condition, err := compiler.Condition(config.Expression(source), Scope{}); err == nil {
				_, _ = condition.Eval(env)
			} else {
				assert.Regexp(t, "exists only|none of the rule's", err.Error())
			}
		}
	})
}

func (t tokens) depth() (deepest int) {
	depth := 0
	for _, token := range t {
		depth += nesting(token)
		deepest = max(deepest, depth)
	}
	return deepest
}
