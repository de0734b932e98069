package program

// Subset returns a program of the rules that match a topic. It leaves out those that read a protocol.
func (p *Program) Subset(topic string) *Program {
	subset := &Program{Limits: p.Limits, Delta: p.Delta, Decoders: p.Decoders}
	previous := -1
	for _, index := range p.Match(topic, nil) {
		route := p.Routes[index]
		rule := p.Rules[route.Rule]
		if route.Rule == previous || rule.Protocol != nil {
			continue
		}
		previous = route.Rule
		route.Rule = len(subset.Rules)
		subset.trie.Add(route.Pattern.Filter, len(subset.Routes))
		subset.Routes = append(subset.Routes, route)
		subset.Rules = append(subset.Rules, rule)
	}
	return subset
}
