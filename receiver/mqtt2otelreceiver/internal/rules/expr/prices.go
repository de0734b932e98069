package expr

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"

// What the parts of an evaluation cost, in the budget's units.
const (
	// pathCost is for any path, beside the length of what it gives.
	pathCost = 8
	// timeCost is for reading or writing a time.
	timeCost = 40
	// keyCost is for an entry in a hash table.
	keyCost = 50
	// errorCost and errorByteCost are for making an error.
	errorCost     = 300
	errorByteCost = 8
	// searchedPairsPerUnit is how many pairs of bytes package strings compares for a unit.
	searchedPairsPerUnit = 1024
	// memberMemory is the bytes that a member of a list or a map takes, beside its text.
	memberMemory = 64
)

// price is charged to the budget before a converter is called, since OTTL's converters know nothing of the budget.
type price struct {
	call, perByte int
	// searches is true if one argument is looked for in another, which at worst takes the product of their lengths.
	searches bool
}

var (
	// defaultPrice covers a converter that reads its arguments a few times over.
	defaultPrice = price{call: 60, perByte: 16}
	// scan covers one that reads them once, and glance one that does not read their text.
	scan   = price{call: 100, perByte: 1}
	glance = price{call: 20}
)

// prices has the converters that are much cheaper or dearer than the default, or that charge as they run.
var prices = map[string]price{
	"Unpack": glance, "Len": glance, "IsEmpty": glance, "IsString": glance, "IsList": glance, "IsMap": glance, "Substring": glance,
	"HasPrefix": glance, "HasSuffix": glance, "TrimPrefix": glance, "TrimSuffix": glance,

	"AsList": scan, "Entry": scan, "Merge": scan, "Omit": scan, "Leaves": scan, "Keys": scan, "Values": scan, "Min": scan, "Max": scan,
	"Concat": scan, "String": scan, "Format": scan, "Trim": scan, "ToLowerCase": scan, "ToUpperCase": scan, "Dissect": scan,
	"Base64Encode": scan, "Decode": scan, "Hex": scan,
	"ParseXML": scan, "ParseSimplifiedXML": scan, "GetXML": scan, "RemoveXML": scan, "InsertXML": scan,
	"IsMatch": scan, "Extract": scan, "ExtractPatterns": scan, "ExtractGrokPatterns": scan,
	"FNV": scan, "MD5": scan, "Murmur3Hash": scan, "Murmur3Hash128": scan, "SHA1": scan, "SHA256": scan, "SHA512": scan,

	"Contains":      {call: 30, perByte: 1, searches: true},
	"ContainsValue": {call: 30, perByte: 1},
	"Index":         {call: 30, perByte: 1, searches: true},
	"Replace":       {call: 60, perByte: 2, searches: true},
	"Split":         {call: 60, perByte: 2, searches: true},

	"XXH3":          {call: 300, perByte: 1},
	"XXH128":        {call: 300, perByte: 1},
	"JSONPath":      {call: 300},
	"JSONPathAll":   {call: 300},
	"XPath":         {call: 60},
	"Bytes":         {call: 100, perByte: 3},
	"ParseJSON":     {call: 300, perByte: 1},
	"Sort":          {call: 100, perByte: 4},
	"ParseCSV":      {call: 400, perByte: 100},
	"ParseKeyValue": {call: 200, perByte: 16},
	"Recase":        {call: 200, perByte: 64},
	"Quantity":      {call: 400, perByte: 16},
	"Duration":      {call: 200, perByte: 32},
	"URL":           {call: 400, perByte: 32},
	"ParseTime":     {call: 800, perByte: 16},
	"Time":          {call: 400, perByte: 64},
	"FormatTime":    {call: 600},
	"CommunityID":   {call: 300, perByte: 16},
	"UserAgent":     {call: 30_000, perByte: 2500},
}

// of returns the price of a call's arguments.
func (p price) of(args []operand) int {
	units := 0
	bytes := 0
	for _, arg := range args {
		units += arg.Len() * p.perByte
		if arg.Kind() == value.Double {
			// A very large or small number is dear to write as text, as it was to read.
			units += arg.ReadCost()
		}
		if p.searches {
			units += arg.Len() * bytes / searchedPairsPerUnit
		}
		bytes += arg.Len()
	}
	return units
}
