package onnxruntime

import (
	"encoding/binary"
	"slices"
)

// The model is a convolution and then a matrix product. On a GPU they take different libraries, cuDNN and cuBLAS, and
// a session that lacks the first starts all the same.
const (
	channels, side  = 3, 8 // of the image
	filters, window = 4, 3
	features        = (side - window + 1) * (side - window + 1)
	classes         = 8
)

type tensor struct {
	name    string
	shape   []int64
	numbers []float32
}

// A problem is the model's input and weights, with its right output.
type problem struct{ image, kernel, weights, scores tensor }

// newProblem returns the same each time. Its numbers are quarters, which a GPU's half precision holds exactly.
func newProblem() problem {
	state := uint32(1)
	random := func(name string, shape ...int64) tensor {
		count := int64(1)
		for _, length := range shape {
			count *= length
		}
		t := tensor{name, shape, make([]float32, count)}
		for i := range t.numbers {
			state = state*1664525 + 1013904223
			t.numbers[i] = float32(int8(state>>24)>>5) / 4
		}
		return t
	}
	p := problem{
		image: random("image", 1, channels, side, side), kernel: random("kernel", filters, channels, window, window),
		weights: random("weights", features, classes),
		scores:  tensor{"scores", []int64{filters, classes}, make([]float32, filters*classes)},
	}
	for i := range filters * features {
		filter, feature := i/features, i%features
		value := p.convolve(filter, feature)
		for class := range classes {
			p.scores.numbers[filter*classes+class] += value * p.weights.numbers[feature*classes+class]
		}
	}
	return p
}

func (p problem) convolve(filter, feature int) (sum float32) {
	const perFilter, steps = channels * window * window, side - window + 1
	for i := range perFilter {
		channel, y, x := i/(window*window), feature/steps+i/window%window, feature%steps+i%window
		sum += p.kernel.numbers[filter*perFilter+i] * p.image.numbers[(channel*side+y)*side+x]
	}
	return sum
}

// model returns the ModelProto. The numbers are those of the fields in onnx.proto.
func (p problem) model() []byte {
	const irVersion, opset = 6, 11 // every release since 1.0 reads these
	node := func(operator, output, left, right string) []byte {
		return message(1, text(1, left), text(1, right), text(2, output), text(4, operator))
	}
	// Every provider must have each operator, since none may be left to the CPU. oneDNN has no Flatten, and CoreML
	// multiplies only matrices.
	graph := message(7,
		node("Conv", "maps", p.image.name, p.kernel.name),
		node("Reshape", "rows", "maps", "shape"),
		node("MatMul", p.scores.name, "rows", p.weights.name),
		text(2, "test"), p.kernel.initializer(), p.weights.initializer(),
		initializer("shape", []int64{2}, typeInt64, []int64{filters, features}),
		p.image.valueInfo(11), p.scores.valueInfo(12))
	return slices.Concat(number(1, irVersion), graph, message(8, number(2, opset)))
}

func (t tensor) initializer() []byte { return initializer(t.name, t.shape, typeFloat, t.numbers) }

func initializer(name string, shape []int64, elementType int64, elements any) []byte {
	var dimensions []byte
	for _, length := range shape {
		dimensions = append(dimensions, number(1, length)...)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, elements) // they have a fixed size
	return message(5, dimensions, number(2, elementType), text(8, name), message(9, data))
}

func (t tensor) valueInfo(field uint64) []byte {
	var dimensions []byte
	for _, length := range t.shape {
		dimensions = append(dimensions, message(1, number(1, length))...)
	}
	return message(field, text(1, t.name), message(2, message(1, number(1, typeFloat), message(2, dimensions))))
}

// The three kinds of field in a protocol buffer that the model needs. A library for them would run its own
// initialisers at each launch of every application.

func number(field uint64, value int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, field<<3), uint64(value))
}

func text(field uint64, value string) []byte { return message(field, []byte(value)) }

func message(field uint64, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint(binary.AppendUvarint(nil, field<<3|2), uint64(len(body))), body...)
}
