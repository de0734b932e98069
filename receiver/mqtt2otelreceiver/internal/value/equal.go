package value

// Equal reports whether a and b hold the same. Numbers are compared by value, and a map's order does not matter.
func Equal(a, b Value, budget *Budget) (bool, error) {
	if err := budget.Spend(1 + min(a.Len(), b.Len())/16); err != nil {
		return false, err
	}
	switch {
	case a.IsNumber() && b.IsNumber() && (a.kind == Double || b.kind == Double):
		return a.Float() == b.Float(), nil
	case a.kind != b.kind || !a.IsContainer() || a == b:
		return a == b, nil
	case a.kind == List:
		return equalLists(a, b, budget)
	}
	return equalMaps(a, b, budget)
}

func equalLists(a, b Value, budget *Budget) (bool, error) {
	left := a.cursor()
	right := b.cursor()
	for {
		hasLeft := left.next()
		hasRight := right.next()
		if !hasLeft || !hasRight {
			return hasLeft == hasRight, budget.Spend(left.at + right.at)
		}
		if equal, err := equalMembers(left.value(), right.value(), budget); !equal {
			return false, err
		}
	}
}

func equalMaps(a, b Value, budget *Budget) (bool, error) {
	// Each map is hashed, and may have a key for every few bytes.
	const unitsPerByte = 8
	if err := budget.Spend(unitsPerByte * (a.Len() + b.Len())); err != nil {
		return false, err
	}
	left := a.lastMembers()
	right := b.lastMembers()
	if len(left) != len(right) {
		return false, nil
	}
	for key, member := range left {
		other, has := right[key]
		if !has {
			return false, nil
		}
		if equal, err := equalMembers(FromJSON(member.in(a.text)), FromJSON(other.in(b.text)), budget); !equal {
			return false, err
		}
	}
	return true, nil
}

func equalMembers(a, b Value, budget *Budget) (bool, error) {
	if err := budget.Spend(a.ReadCost() + b.ReadCost()); err != nil {
		return false, err
	}
	return Equal(a, b, budget)
}
