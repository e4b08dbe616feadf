"""Runs OpenCL C on the OpenCL driver's own compiler, as a reference that owes nothing to spirula.

    program = Program(SOURCE)
    _, _, out = program.run("k", Image(texels, "2d"), Sampler(filter="linear"), out, size=(4, 4))
"""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import dataclass

import numpy as np

ADDRESSING = ("none", "clamp-to-edge", "clamp", "repeat", "mirrored-repeat")
FILTERS = ("nearest", "linear")
# A kind's cl_mem_object_type, and its number of axes with that of the layers.
KINDS = {
    "2d": (0x10F1, 2),
    "3d": (0x10F2, 3),
    "2d_array": (0x10F3, 3),
    "1d": (0x10F4, 1),
    "1d_array": (0x10F5, 2),
    "1d_buffer": (0x10F6, 1),
}
ORDERS = {1: 0x10B0, 2: 0x10B2, 4: 0x10B5}
NORMALIZED_TYPES = {"i1": 0x10D0, "i2": 0x10D1, "u1": 0x10D2, "u2": 0x10D3}
TYPES = dict(zip("i1 i2 i4 u1 u2 u4 f2 f4".split(), range(0x10D7, 0x10DF)))
READ_WRITE, COPY_HOST_POINTER, BUILD_LOG, ANY_DEVICE = 1, 32, 0x1183, 0xFFFFFFFF


@dataclass(frozen=True)
class Image:
    """The axes are as for `spirula run`, with one for the channels."""

    texels: np.ndarray
    kind: str = "2d"
    is_normalized: bool = False


@dataclass(frozen=True)
class Sampler:
    is_normalized: bool = False
    addressing: str = "clamp-to-edge"
    filter: str = "nearest"

    def __str__(self):
        """As `spirula run` takes it."""
        coordinates = "normalized" if self.is_normalized else "unnormalized"
        return f"sampler:{coordinates},{self.addressing},{self.filter}"


@dataclass(frozen=True)
class Local:
    size: int

    def __str__(self):
        return f"local:{self.size}"


@functools.cache
def _library():
    return ctypes.CDLL("libOpenCL.so.1")


def _call(name, *arguments):
    status = getattr(_library(), name)(*arguments)
    assert status == 0, f"{name}: error {status}"


def _create(name, *arguments):
    function, status = getattr(_library(), name), c_int32()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    assert status.value == 0, f"{name}: error {status.value}"
    return handle


def _sizes(numbers):
    return (c_size_t * len(numbers))(*numbers)


@functools.cache
def _open_device():
    platform, device = c_void_p(), c_void_p()
    _call("clGetPlatformIDs", 1, byref(platform), None)
    _call("clGetDeviceIDs", platform, c_uint64(ANY_DEVICE), 1, byref(device), None)
    context = _create("clCreateContext", None, 1, byref(device), None, None)
    return device, context, _create("clCreateCommandQueueWithProperties", context, device, None)


class Program:
    def __init__(self, source, options="-cl-std=CL3.0"):
        device, self._context, self._queue = _open_device()
        text = c_char_p(source.encode())
        self._handle = _create("clCreateProgramWithSource", self._context, 1, byref(text), None)
        status = _library().clBuildProgram(self._handle, 0, None, options.encode(), None, None)
        log = ctypes.create_string_buffer(1 << 16)
        size = c_size_t(len(log))
        _library().clGetProgramBuildInfo(self._handle, device, BUILD_LOG, size, log, None)
        assert status == 0, log.value.decode()

    def run(self, name, *arguments, size=(1,), local=None):
        """Returns the arrays and texels as they are after the run, and None for the rest.

        An array is a buffer; a numpy scalar or `bytes` is a value.
        """
        kernel = _create("clCreateKernel", self._handle, name.encode())
        readers = [self._pass(kernel, index, each) for index, each in enumerate(arguments)]
        grid = _sizes(size), _sizes(local or [1] * len(size))
        _call("clEnqueueNDRangeKernel", self._queue, kernel, len(size), None, *grid, 0, None, None)
        _call("clFinish", self._queue)
        return [read and read() for read in readers]

    def _pass(self, kernel, index, argument):
        """Returns a function that reads the argument back, if it is memory."""
        read = None
        if isinstance(argument, Local):
            size, value = argument.size, None
        elif isinstance(argument, (np.generic, bytes)):
            value = argument if isinstance(argument, bytes) else argument.tobytes()
            size = len(value)
        else:
            create = {Sampler: self._sampler, Image: self._image}.get(type(argument), self._buffer)
            handle, read = create(argument)
            size, value = sizeof(handle), byref(handle)
        _call("clSetKernelArg", kernel, index, c_size_t(size), value)
        return read

    def _sampler(self, sampler):
        addressing = 0x1130 + ADDRESSING.index(sampler.addressing)
        settings = sampler.is_normalized, addressing, 0x1140 + FILTERS.index(sampler.filter)
        return _create("clCreateSampler", self._context, *settings), None

    def _buffer(self, given):
        array = np.array(given, order="C")
        size, data = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        flags = c_uint64(READ_WRITE | COPY_HOST_POINTER)
        handle = _create("clCreateBuffer", self._context, flags, size, data)

        def read():
            start = c_size_t(0)
            _call("clEnqueueReadBuffer", self._queue, handle, 1, start, size, data, 0, None, None)
            return array

        return handle, read

    def _image(self, image):
        array = np.array(image.texels, order="C")
        kind, axes = KINDS[image.kind]
        region = [*array.shape[axes - 1::-1], 1, 1][:3]
        types = NORMALIZED_TYPES if image.is_normalized else TYPES
        channels = (c_uint32 * 2)(ORDERS[array.shape[axes]], types[array.dtype.str[1:]])
        buffer = self._buffer(array)[0].value if image.kind == "1d_buffer" else 0
        shape = _sizes([kind, *region, array.shape[0], 0, 0, 0, buffer])  # A cl_image_desc.
        flags = c_uint64(READ_WRITE)
        handle = _create("clCreateImage", self._context, flags, channels, shape, None)

        def copy(name):
            whole = _sizes([0, 0, 0]), _sizes(region), c_size_t(0), c_size_t(0)
            _call(name, self._queue, handle, 1, *whole, c_void_p(array.ctypes.data), 0, None, None)
            return array

        copy("clEnqueueWriteImage")
        return handle, lambda: copy("clEnqueueReadImage")
