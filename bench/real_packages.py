"""Where Debian's packages keep the OpenCL C of 13 programs, and how each program builds it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

KERNEL = re.compile(r"kernel\b[^;{]*?\bvoid\s+(\w+)")

Texts = Mapping[str, str]  # Source text by name.


def files(*patterns: str) -> Callable[[Path], Texts]:
    """Finds sources that are files, and names them after their stems."""

    def find(root: Path) -> Texts:
        paths = sorted(path for pattern in patterns for path in root.glob(pattern))
        return {path.stem: path.read_text(errors="replace") for path in paths}

    return find


def strings(*patterns: str) -> Callable[[Path], Texts]:
    """Finds sources inside binaries, and names them after their last kernel or first helper."""

    def find(root: Path) -> Texts:
        texts: dict[str, str] = {}
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            for match in re.findall(rb"[\t\n\r -~]{150,}", path.read_bytes()):
                text = match.decode()
                names = KERNEL.findall(text)[-1:] or re.findall(r"INLINE_FUNC \w+ (\w+)\(", text)
                if names and text not in texts.values():
                    spellings = (names[0] + (f"-{n}" if n > 1 else "") for n in range(1, 100))
                    texts[next(name for name in spellings if name not in texts)] = text
        return texts

    return find


def joined(find: Callable[[Path], Texts], before: Mapping[str, str]) -> Callable[[Path], Texts]:
    """Puts other sources ahead of each whose name matches a pattern, as its host does."""

    def join(root: Path) -> Texts:
        # pyFAI and silx drop the #include lines, which are there for editors.
        for_editors = re.compile(r'#\s*include "for_eclipse.h"')
        texts = {name: for_editors.sub("", text) for name, text in find(root).items()}
        return {
            name: "\n".join([*(texts[part] for part in lookup(before, name)), text])
            for name, text in texts.items()
        }

    return join


def lookup(table: Mapping[str, str], name: str) -> list[str]:
    """The words of each row whose pattern matches the whole name."""
    rows = [row for pattern, row in table.items() if re.fullmatch(pattern, name)]
    return [word for row in rows for word in shlex.split(row)]


def mandelbulber(root: Path) -> Texts:
    """Each fractal formula inside one of the three rendering engines, in turn."""
    headers = """defines_cl.h opencl_typedefs.h opencl_algebra.h common_params_cl.hpp
        image_adjustments_cl.h fractal_cl.h fractparams_cl.hpp fractal_sequence_cl.h
        fractal_coloring_cl.hpp texture_enums_cl.h object_type_cl.h object_data_cl.h
        material_cl.h shader_input_data_cl.h primitives_cl.h input_data_structures.h
        render_data_cl.h"""
    distance = """basic_foldings orbit_trap_shape fractal_coloring compute_fractal primitives
        calculate_distance normal_vector projection_3d"""
    shading = """shader_iter_opacity shader_hsv2rgb shader_background shader_surface_color
        shader_main_shading shader_specular_highlight shader_specular_highlight_combined
        shader_main_shadow shader_fast_ambient_occlusion shader_ambient_occlusion
        shader_aux_shadow shader_light_shading shader_aux_lights_shader shader_fake_lights
        shader_iridescence shader_object"""
    engines = {
        "fast": distance,
        "limited": f"{distance} {shading}",
        "full": f"{distance} {shading} shader_volumetric shader_global_illumination "
        "monte_carlo_dof ray_recursion",
    }
    texts = {}
    formulas = files("usr/share/mandelbulber2/formula/opencl/*.cl")(root)
    for number, (name, formula) in enumerate(formulas.items()):
        engine, parts = list(engines.items())[number % len(engines)]
        iteration = re.findall(r"(\w+Iteration)\(", formula)[0]
        lines = [f"#define FORMULA_ITER_0 {iteration}", f"#define {engine.upper()}_ENGINE"]
        lines += [f'#include "{header}"' for header in headers.split()]
        lines.append(formula)
        lines += [f'#include "engines/{part}.cl"' for part in [*parts.split(), f"{engine}_engine"]]
        texts[f"{name}-{engine}"] = "\n".join(lines) + "\n"
    return texts


@dataclass(frozen=True)
class Package:
    name: str
    debs: str
    find: Callable[[Path], Texts]
    options: str = ""  # For every file. {root} is where the packages are unpacked.
    more: Mapping[str, str] = field(default_factory=dict)  # Options by pattern of names.
    sample: int | None = None  # How many files to take, evenly spaced; by default all.


LIB = "usr/lib/*-linux-gnu"
PYTHON = "usr/lib/python3/dist-packages"
# OpenCV builds each kernel for the pixel type at hand: here bytes where it can, and else floats.
OPENCV = {
    "transpose_inplace": "-DT=uchar3 -DT1=uchar -Dcn=3 -DTILE_DIM=32 -DBLOCK_ROWS=8 -DrowsPerWI=1",
    "setIdentity": "-DT=int -DT1=int -DST=int -Dcn=1 -Dkercn=1 -DrowsPerWI=1",
    "repeat": "-DT=uchar -Dcn=1 -Dnx=2 -Dny=2 -DrowsPerWI=1",
    "normalizek": """-DsrcT=uchar -DdstT=uchar -DsrcT1=uchar -DdstT1=uchar -DworkT=float -Dcn=1
        -DrowsPerWI=1 -DconvertToWT=convert_float -DconvertToDT=convert_uchar_sat_rte
        -DHAVE_SCALE -DHAVE_DELTA""",
    "reduce-2": """-DsrcT=uchar -DsrcT1=uchar -DdstT=int -DdstTK=int -DdstT1=int -Dddepth=4
        -Dcn=1 -Dkercn=1 -DconvertToDT=convert_int -DconvertFromU=noconvert -DOP_SUM -DWGS=64
        -DWGS2_ALIGNED=32""",
    "meanStdDev": """-DsrcT=uchar -DsrcT1=uchar -DdstT=int -DdstT1=int -DsqdstT=float
        -DsqdstT1=float -Dcn=1 -Dsqddepth=5 -DconvertToSDT=convert_float
        -DconvertToDT=convert_int -DWGS=64 -DWGS2_ALIGNED=32""",
    "minmaxloc": """-DDEPTH_0 -DsrcT=uchar -DsrcT1=uchar -DdstT=uchar -DdstT1=uchar -DWGS=64
        -DWGS2_ALIGNED=32 -Dkercn=1 -Dwdepth=0 -DconvertToDT=noconvert -DconvertFromU=noconvert
        -DMINMAX_STRUCT_ALIGNMENT=8 -DNEED_MINVAL -DNEED_MAXVAL -DNEED_MINLOC -DNEED_MAXLOC""",
    "LUT": "-Ddcn=4 -Dlcn=1 -DsrcT=uchar -DdstT=uchar",
    "inrange": "-Dcn=3 -Dkercn=3 -DsrcT=uchar3 -DsrcT1=uchar -DdstT=uchar -DcolsPerWI=1",
    "gemm": "-DT=float -DT1=float -DWT=float4 -Dcn=1 -Dkercn=4 -DLOCAL_SIZE=8 -DHAVE_C -DNO_MULT",
    "arithm_flip_cols": "-DT=uchar3 -DT1=uchar -Dcn=3 -Dkercn=3 -DPIX_PER_WI_Y=4",
    "ifft_multi_radix_cols": """-DLOCAL_SIZE=40 -Dkercn=4 -DFT=float -DCT=float2 -DCOMPLEX_INPUT
        -DCOMPLEX_OUTPUT
        '-DRADIX_PROCESS=fft_radix8(smem,twiddles,ind,1,5);fft_radix5(smem,twiddles+7,ind,8,8);'""",
    "copyMakeBorder": """-DT=uchar3 -DT1=uchar -DST=uchar4 -Dcn=3 -DrowsPerWI=1
        -DBORDER_REFLECT_101""",
    "convertTo": """-DsrcT=float -DWT=float -DdstT=short -DconvertToWT=noconvert
        -DconvertToDT=convert_short_sat_rte""",
    "KF": """-DBINARY_OP -DOP_ADD -DdstT=uchar4 -DdstT_C1=uchar -DDEPTH_dst=0 -DsrcT1=uchar4
        -DsrcT2=uchar4 -DsrcT1_C1=uchar -DsrcT2_C1=uchar -DworkT=int4
        -DconvertToWT1=convert_int4 -DconvertToWT2=convert_int4 -DconvertToDT=convert_uchar4_sat
        -Dcn=4 -Dwdepth=4 -DrowsPerWI=1""",
    "kernel_channel_div|AvePoolForward|LRNFillScale|im2col": "-DT=float",
    "permute|TEMPLATE(-[3589])?": """-DDtype=float -DDTYPE_MAX=FLT_MAX
        -Dconvert_Dtype=convert_float""",
    "clip|op_sum4": "-DDtype=float -DDtype4=float4 -DDtype8=float8 -Dconvert_T=convert_float4",
    "ReciprocalForward": "-DT=float -Dconvert_T=convert_float -DKERNEL_ARG_DTYPE=float",
    "ORB_computeDescriptor": "-DORB_DESCRIPTORS -DWTA_K=2",
    "BruteForceMatch_knnMatch": """-DT=float -DTN=float4 -Dkercn=4 -DT_FLOAT -DDIST_TYPE=2
        -DBLOCK_SIZE=8""",
    "warpAffine": """-DINTER_CUBIC -DT=uchar4 -DT1=uchar -DST=float4 -DWT=float4 -DCT=float
        -Dcn=4 -Ddepth=0 -DconvertToWT=convert_float4 -DconvertToT=convert_uchar4_sat_rte
        -DrowsPerWI=1""",
    "threshold": "-DTHRESH_BINARY -DT=uchar16 -DT1=uchar -DSTRIDE_SIZE=1",
    "resizeAREA": """-DINTER_LINEAR -Ddepth=0 -DT=uchar3 -DT1=uchar -DWT=int3 -Dcn=3
        -DINTER_RESIZE_COEF_BITS=11 -DconvertToWT=convert_int3 -DconvertToDT=convert_uchar3_sat""",
    "pyrUp_unrolled": """-DT=uchar -DT1=uchar -DFT=float -Dcn=1 -DLOCAL_SIZE=8
        -DconvertToT=convert_uchar_sat_rte -DconvertToFT=convert_float""",
    "pyrDown": """-DT=uchar -DT1=uchar -DFT=float -Dcn=1 -Dkercn=4 -Dfdepth=5 -DLOCAL_SIZE=64
        -DBORDER_REFLECT_101 -DconvertToT=convert_uchar_sat_rte -DconvertToFT=convert_float""",
    "moments": "-DTILE_SIZE=32",
    "medianFilter5": "-DT=uchar -DT1=uchar -DT4=uchar4 -Dcn=1",
    "integral_sum_rows": "-DsumT=int -DsumSQT=double -DSUM_SQUARE -DLOCAL_SUM_SIZE=16",
    "calcLUT": "-DBINS=256 -DHISTS_COUNT=4 -DWGS=64 -Dkercn=4 -DT=int",
    "get_lines": "-DFILL_ACCUM_LOCAL -DLOCAL_SIZE=64 -DBUFFER_SIZE=512",
    "getEdges": """-DWITH_SOBEL -Dcn=1 -DTYPE=uchar -Dconvert_floatN=convert_float -DfloatN=float
        -DGRP_SIZEX=16 -DGRP_SIZEY=4""",
    "gaussianBlur.*|sepFilter3x3.*": "-DBORDER_REPLICATE"
    " -DKERNEL_MATRIX_X=DIG(1)DIG(2)DIG(3)DIG(2)DIG(1)"
    " -DKERNEL_MATRIX_Y=DIG(1)DIG(2)DIG(3)DIG(2)DIG(1)",
    "YCrCb2RGB|mRGBA2RGBA|Luv2BGR|HLS2RGB": """-Ddepth=0 -Dscn=3 -Ddcn=3 -Dbidx=0
        -DPIX_PER_WI_Y=1 -Dhrange=180""",
    "blendLinear": "-DT=uchar -Dcn=3 -DconvertToT=convert_uchar_sat_rte",
    "dis_patch_inverse_search_bwd_2": "-DDIS_PATCH_SIZE=8 -DDIS_PATCH_STRIDE=4",
    "getBackgroundImage2_kernel(-2)?": "-DCN=3 -DFL=0 -DNMIXTURES=5 -DNSAMPLES=7 -DSHADOW_DETECT",
}
PACKAGES = (
    Package(
        "darktable",
        "darktable",
        files("usr/share/darktable/kernels/*.cl"),
        "-I{root}/usr/share/darktable/kernels -DUNKNOWN=1",
    ),
    Package(
        "hashcat",
        "hashcat-data",
        files("usr/share/hashcat/OpenCL/m[0-9]*.cl"),
        """-I{root}/usr/share/hashcat -DKERNEL_STATIC -DINCLUDE_PATH=OpenCL '-DXM2S(x)=#x'
        '-DM2S(x)=XM2S(x)' -DLOCAL_MEM_TYPE=1 -DVENDOR_ID=2147483648 -DCUDA_ARCH=0 -DHAS_ADD=0
        -DHAS_ADDC=0 -DHAS_SUB=0 -DHAS_SUBC=0 -DHAS_VADD=0 -DHAS_VADDC=0 -DHAS_VPERM=0
        -DHAS_VADD3=0 -DHAS_VBFE=0 -DHAS_BFE=0 -DHAS_LOP3=0 -DHAS_MOV64=0 -DHAS_PRMT=0
        -DVECT_SIZE=1 -DDEVICE_TYPE=4 -DDGST_R0=0 -DDGST_R1=3 -DDGST_R2=2 -DDGST_R3=1
        -DDGST_ELEM=4 -DKERN_TYPE=0 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0
        -DFIXED_LOCAL_SIZE=8 -DFIXED_LOCAL_SIZE_COMP=8 -DSCRYPT_N=1024 -DSCRYPT_R=1 -DSCRYPT_P=1
        -DSCRYPT_TMTO=1 -DSCRYPT_TMP_ELEM=8""",
        sample=25,
    ),
    Package(
        "silx",
        "python3-silx",
        joined(
            files(f"{PYTHON}/silx/resources/opencl/**/*.cl"),
            {"medfilt": "bitonic", "statistics": "doubleword"},
        ),
        """-DNIMAGE=1024 -DIMAGE_WIDTH=64 -DDTYPE=float -DIDX_DTYPE=int -DIMAGE_DIMS=2
        -DFILTER_DIMS=2""",
    ),
    Package(
        "pyfai",
        "python3-pyfai python3-silx",
        joined(
            files(
                f"{PYTHON}/pyFAI/resources/openCL/*.cl",
                f"{PYTHON}/silx/resources/opencl/doubleword.cl",
            ),
            {
                "ocl_azim_.*|ocl_histo|peak_?finder8?|separate|sigma_clip": "doubleword preprocess",
                "peak_?finder8?": "memset ocl_azim_CSR",
            },
        ),
        "-DNBINS=100 -DNIMAGE=1024 -DWORKGROUP_SIZE=32 -DNLUT=16 -DON_CPU=0 -DNN=1024"
        " -DBINS=100 -DBLOCK_SIZE=32",
        {"ocl_(lut|hist_).*": "-DEPS=1.0000001f -DPOS_SIZE=8192 -DSIZE=1024"},
    ),
    Package(
        "ufo",
        "ufo-filters-data libufo-data",
        files("usr/share/ufo/*.cl"),
        "-I{root}/usr/share/ufo",
        {
            "bin-voxels": "-DEDGE=2",
            "med-mad-reject-2d": "-DBOXSIZE=3",
            "median": "-DMEDIAN_BOX_SIZE=3",
        },
    ),
    Package(
        "xrt",
        "python3-xrt",
        files(f"{PYTHON}/xrt/backends/raycing/*.cl"),
        f"-I{{root}}/{PYTHON}/xrt/backends/raycing",
    ),
    Package(
        "mandelbulber",
        "mandelbulber2-data",
        mandelbulber,
        """-I{root}/usr/share/mandelbulber2/opencl -DOPENCL_KERNEL_CODE -DUSE_OPENCL=1
        -DANALYTIC_DE -DANALYTIC_LOG_DE -DMAIN_LIGHT_ENABLE -DSHADOWS -DAUX_LIGHTS
        -DUSE_PRIMITIVES -DUSE_PRIMITIVE_BOX -DUSE_REFLECTANCE -DREFLECTIONS_MAX=3
        -DMAT_ARRAY_SIZE=2 -DNUMBER_OF_TEXTURES=1 -DUSE_FRACTAL_COLORING""",
        sample=9,
    ),
    Package(
        "clblast",
        "libclblast1",
        joined(
            strings(f"{LIB}/libclblast.so.*.*"),
            {"(?!GetGroupID).*": "GetGroupIDFlat", "Xgemm": "InitAccRegisters"},
        ),
        "-DPRECISION=32 -DWGS=64 -DWPT=2 -DVW=2",
        {
            "Triple.*": "-DROUTINE_INVERT -DINTERNAL_BLOCK_SIZE=16",
            "Herm.*": "-DROUTINE_SYMM",
            "FillMatrix": "-DROUTINE_TRSM",
            "trsv.*": "-DROUTINE_TRSV",
        },
    ),
    Package(
        "leela-zero",
        "leela-zero",
        joined(strings("usr/lib/leelaz/bin/leelaz"), {"(?!GetGroupID).*": "GetGroupIDFlat"}),
        """-DPRECISION=32 -DBOARD_SIZE=19 -DNUM_INTERSECTIONS=361 -DWINOGRAD_M=4
        -DWINOGRAD_ALPHA=6 -DWTILES=5 -DSQ2=1.4142135f""",
    ),
    Package("ffmpeg", "libavfilter8", strings(f"{LIB}/libavfilter.so.*.*")),
    Package("gegl", "libgegl-0.4-0", strings(f"{LIB}/libgegl-0.4.so.*.*", f"{LIB}/gegl-0.4/*.so")),
    Package(
        "opencv",
        " ".join(
            f"libopencv-{part}406"
            for part in ("core", "imgproc", "dnn", "features2d", "objdetect", "video")
        ),
        strings(f"{LIB}/libopencv_*.so.4.*"),
        "-DDOUBLE_SUPPORT",
        OPENCV,
    ),
    Package("clpeak", "clpeak", strings("usr/bin/clpeak")),
)
