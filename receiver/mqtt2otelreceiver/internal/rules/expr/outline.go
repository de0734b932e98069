package expr

// PieceKind says what is known of a piece of text.
type PieceKind uint8

// The kinds of pieces.
const (
	UnknownPiece PieceKind = iota
	LiteralPiece
	CapturePiece
	ItemNamePiece
)

// Piece is a part of the text that an expression gives.
type Piece struct {
	Kind PieceKind
	// Text is the literal, or the name of the capture.
	Text string
}

// Outline tells what is known of an expression's text before any message: the pieces that Concat joins, or else one piece.
// vars are those of the topic.
func (x *Expression) Outline(vars map[string]string) []Piece { return outline(x.root, vars) }

func outline(n node, vars map[string]string) []Piece {
	switch n := n.(type) {
	case *constant:
		if !n.IsNil() {
			return []Piece{{LiteralPiece, n.String()}}
		}
	case *path:
		return []Piece{n.piece(vars)}
	case *call:
		if n.name == "Concat" && !n.isSpread && len(n.members) > 0 {
			pieces := outline(n.members[0], vars)
			for _, member := range n.members[1:] {
				pieces = append(pieces, outline(n.args[0], vars)...)
				pieces = append(pieces, outline(member, vars)...)
			}
			return pieces
		}
	}
	return []Piece{{}}
}

func (p *path) piece(vars map[string]string) Piece {
	if p.root.name == "item.name" {
		return Piece{Kind: ItemNamePiece}
	}
	if p.computed != nil || len(p.steps) != 1 {
		return Piece{}
	}
	key := p.steps[0].Key
	text, isVar := vars[key]
	switch {
	case p.root.name == "captures":
		return Piece{CapturePiece, key}
	case p.root.name == "vars" && isVar:
		return Piece{LiteralPiece, text}
	}
	return Piece{}
}
