package report

import (
	"cmp"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	reelColor      = color.RGBA{R: 0xd9, G: 0x53, B: 0x1e, A: 0xff}
	peerColor      = color.RGBA{R: 0x5b, G: 0x7f, B: 0xa6, A: 0xff}
	referenceColor = color.Gray{Y: 0xc0}
)

func init() {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
}

func (r *Row) chartName() string { return strings.ReplaceAll(r.Name, "/", "-") + ".svg" }

// chart draws the medians as bars from zero on a linear scale, the best at the top.
func (r *Row) chart(dir string) error {
	measured := slices.DeleteFunc(slices.Clone(r.Series), func(s Series) bool { return s.Samples == 0 })
	slices.SortFunc(measured, func(a, b Series) int { return cmp.Compare(b.Median, a.Median) })
	p := plot.New()
	p.Title.Text, p.Title.Padding = r.Work+" (less is better)", 8
	var names []string
	for place, s := range measured {
		if err := r.addBar(p, s, float64(place)); err != nil {
			return err
		}
		names = append(names, s.Name)
	}
	p.NominalY(names...)
	p.HideX()
	p.Y.Min, p.Y.Max = -0.6, float64(len(names))-0.4
	p.Y.Padding = 12
	return save(p, vg.Length(44+22*len(names)), filepath.Join(dir, r.chartName()))
}

// save leaves a margin, and names other fonts of the same widths for a viewer that lacks this one.
func save(p *plot.Plot, height vg.Length, path string) error {
	const width, margin = 540, 8
	canvas := vgsvg.New(width, height)
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	p.Draw(draw.Crop(page, margin, -margin, margin, -margin))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.ReplaceAll(svg.String(), "Liberation Sans", "Liberation Sans,Arial,Helvetica,sans-serif")), 0o644)
}

func (r *Row) addBar(p *plot.Plot, s Series, place float64) error {
	bar, err := plotter.NewBarChart(plotter.Values{s.Median}, 14)
	if err != nil {
		return err
	}
	bar.Horizontal, bar.XMin, bar.LineStyle.Width, bar.Color = true, place, 0, peerColor
	if s.Name == r.Series[0].Name {
		bar.Color = reelColor
	} else if s.Reference {
		bar.Color = referenceColor
	}
	label, err := plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{{X: s.Median, Y: place}}, Labels: []string{r.Unit.Format(s.Median)}})
	if err != nil {
		return err
	}
	label.Offset.X, label.TextStyle[0].YAlign = 5, text.YCenter
	p.Add(bar, label)
	p.X.Max = max(p.X.Max, s.Median*1.05)
	return nil
}
