package workbench

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
)

const (
	defaultDevices = 50
	maxDevices     = 200
	// maxDevicePoints is the most series that are shown of one device.
	maxDevicePoints = 100
)

type devicesAnswer struct {
	Devices []deviceRow `json:"devices"`
	More    bool        `json:"more"`
	Full    bool        `json:"full"`
}

type deviceRow struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Topic is the one that gives most of the points.
	Topic     string     `json:"topic,omitempty"`
	LastPoint time.Time  `json:"last_point"`
	Points    []pointRow `json:"points"`
	More      bool       `json:"more"`
}

// devices lists those whose name, ID or topic fits a search, by name.
func (s *server) devices(r *http.Request) (devicesAnswer, error) {
	answer := devicesAnswer{Devices: []deviceRow{}}
	_, answer.Full = s.Recent.Full()
	limit, err := numberParameter(r, "limit", defaultDevices, maxDevices)
	if err != nil {
		return answer, err
	}
	fits := statuspage.Search(r.URL.Query().Get("find"))
	first := page[recent.Device, []recent.Source]{limit: limit, compare: recent.Device.Compare}
	for source := range s.Recent.Sources() {
		if !fits(source.Device.Name) && !fits(source.Device.ID) && !fits(source.Topic) {
			continue
		}
		if sources := first.row(source.Device); sources != nil {
			*sources = append(*sources, source)
		}
	}
	answer.More = first.hasMore
	for i, device := range first.keys {
		if row := s.newDeviceRow(device, *first.rows[i]); len(row.Points) > 0 {
			answer.Devices = append(answer.Devices, row)
		}
	}
	return answer, nil
}

func (s *server) newDeviceRow(device recent.Device, sources []recent.Source) deviceRow {
	row := deviceRow{Name: device.Name, ID: device.ID}
	slices.SortFunc(sources, recent.Source.Compare)
	var all []recent.Series
	pointsByTopic := map[string]int{}
	for _, source := range sources {
		if len(all) > maxDevicePoints {
			break
		}
		for _, series := range s.Recent.Series(source) {
			all = append(all, series)
			pointsByTopic[source.Topic] += 1 + len(series.History)
		}
		if row.Topic == "" || source.Topic != "" && pointsByTopic[source.Topic] > pointsByTopic[row.Topic] {
			row.Topic = source.Topic
		}
	}
	slices.SortStableFunc(all, func(a, b recent.Series) int { return cmp.Compare(a.Metric.Value().Name, b.Metric.Value().Name) })
	row.More = len(all) > maxDevicePoints
	for _, series := range all[:min(len(all), maxDevicePoints)] {
		point := newPointRow(&series.Point)
		point.addRecent(&series.Point, series.History)
		row.Points = append(row.Points, point)
		if point.Time.After(row.LastPoint) {
			row.LastPoint = point.Time
		}
	}
	return row
}
