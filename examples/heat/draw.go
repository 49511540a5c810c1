package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
)

// draw writes the plate as a PNG, from black through red and yellow to white.
func draw(path string, plate []float64, size int) error {
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	for i, degrees := range plate {
		glow := func(from float64) uint8 { return uint8(255 * min(max(3*degrees/hottest-from, 0), 1)) }
		picture.Set(i%size, i/size, color.RGBA{glow(0), glow(1), glow(2), 255})
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
