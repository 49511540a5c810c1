package main

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/gomca/gomca/internal/trial"
)

var (
	blue   = color.RGBA{0, 114, 178, 255}
	orange = color.RGBA{213, 94, 0, 255}
)

// drawTimes writes a PNG with a panel of time against size for each operation.
func drawTimes(path string, rows []row) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	var ops []string
	for _, r := range rows {
		if r.Size > 0 && !slices.Contains(ops, r.Op) {
			ops = append(ops, r.Op)
		}
	}
	tiles := draw.Tiles{Cols: min(len(ops), 3), Rows: (len(ops) + 2) / 3, PadX: 16, PadY: 16, PadTop: 8, PadRight: 20, PadLeft: 8, PadBottom: 8}
	image := vgimg.New(vg.Length(tiles.Cols)*290, vg.Length(tiles.Rows)*240)
	for i, op := range ops {
		p, err := panel(op, rows, i == 0)
		if err != nil {
			return err
		}
		p.Draw(tiles.At(draw.New(image), i%tiles.Cols, i/tiles.Cols))
	}
	var file bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&file); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

func panel(op string, rows []row, legend bool) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.Legend.Top, p.Legend.Left = op, true, true
	p.Legend.TextStyle.Font.Size = 10
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, powers(16, func(x float64) string { return trial.Size(x).String() })
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, powers(10, trial.Time)
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{225}, color.Gray{225}
	p.Add(grid)
	for _, who := range []struct {
		name  string
		color color.Color
		time  func(row) float64
	}{
		{"best peer", orange, func(r row) float64 { return r.peer.time }},
		{"gomca", blue, func(r row) float64 { return r.ours.time }},
	} {
		for _, d := range []distance{far, near} {
			var points plotter.XYs
			for _, r := range rows {
				if r.Op == op && r.distance == d {
					points = append(points, plotter.XY{X: float64(r.Size), Y: who.time(r)})
				}
			}
			if len(points) == 0 {
				continue
			}
			line, marks, err := plotter.NewLinePoints(points)
			if err != nil {
				return nil, err
			}
			line.Color, line.Width = who.color, 1.5
			marks.GlyphStyle = draw.GlyphStyle{Color: who.color, Radius: 2, Shape: draw.CircleGlyph{}}
			if d == far {
				line.Dashes = []vg.Length{4, 3}
			}
			p.Add(line, marks)
			if legend {
				p.Legend.Add(who.name+", "+string(d), line)
			}
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.3, p.X.Max*1.3, p.Y.Min/1.3, p.Y.Max*1.3
	return p, nil
}

// powers puts a tick at each power of base.
func powers(base float64, label func(float64) string) plot.TickerFunc {
	return func(low, high float64) (ticks []plot.Tick) {
		for x := math.Pow(base, math.Ceil(math.Log(low)/math.Log(base))); x <= high; x *= base {
			ticks = append(ticks, plot.Tick{Value: x, Label: label(x)})
		}
		return ticks
	}
}
