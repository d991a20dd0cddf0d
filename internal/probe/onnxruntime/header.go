package onnxruntime

// A function is a place in struct OrtApi, as onnxruntime_c_api.h lists them. The table only ever grows.
type function uintptr

const (
	getErrorCode                     function = 1
	getErrorMessage                  function = 2
	createEnv                        function = 3
	disableTelemetryEvents           function = 6
	createSessionFromArray           function = 8
	run                              function = 9
	createSessionOptions             function = 10
	setIntraOpNumThreads             function = 24
	createTensorWithDataAsOrtValue   function = 49
	getTensorMutableData             function = 51
	createCPUMemoryInfo              function = 69
	addSessionConfigEntry            function = 130
	appendExecutionProvider          function = 216
	appendExecutionProviderOpenVINO  function = 275
	registerExecutionProviderLibrary function = 301
	getEpDevices                     function = 303
	appendExecutionProviderV2        function = 304
	hardwareDeviceType               function = 307
	epDeviceEpName                   function = 312
	epDeviceDevice                   function = 316
)

// since returns the first version of the API, which is the release's minor number, to have a function.
func (f function) since() int {
	switch {
	case f >= registerExecutionProviderLibrary:
		return 22
	case f >= appendExecutionProviderOpenVINO:
		return 17
	case f >= appendExecutionProvider:
		return 12
	case f >= addSessionConfigEntry:
		return 5
	}
	return 1
}

// Values of the header's enums.
const (
	logErrors = 3 // ORT_LOGGING_LEVEL_ERROR
	typeFloat = 1 // ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
	typeInt64 = 7 // ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64
)
