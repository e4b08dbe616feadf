; Float instructions and intrinsics, on inputs for which every device is exact.

; A multiple of a quarter, from -32 to 32.
define internal float @number(i64 %bits) {
  %byte = trunc i64 %bits to i8
  %whole = sitofp i8 %byte to float
  %r = fmul float %whole, 0.25
  ret float %r
}

; The same, or now and then a NaN.
define internal float @special(i64 %bits) {
  %x = call float @number(i64 %bits)
  %low = and i64 %bits, 3
  %isNan = icmp eq i64 %low, 2
  %r = select i1 %isNan, float 0x7FF8000000000000, float %x
  ret float %r
}

; NaNs and the signs of zeros count as equal.
define internal i64 @summary(float %x) {
  %scaled = fmul float %x, 4096.0
  %whole = call i64 @llvm.fptosi.sat(float %scaled)
  %isNan = fcmp uno float %x, 0.0
  %r = select i1 %isNan, i64 12345, i64 %whole
  ret i64 %r
}

; for P in false | oeq | ogt | oge | olt | ole | one | ord | uno | ueq | ugt | uge | ult | ule | une | true
define internal i64 @case.fcmp.<P>(i64 %a, i64 %b, i64 %c) {
  %x = call float @special(i64 %a)
  %y = call float @special(i64 %b)
  %z = fcmp <P> float %x, %y
  %r = zext i1 %z to i64
  ret i64 %r
}
; end

; for OP in fadd float %x, %y | fsub float %x, %y | fdiv float %x, 8.0 | frem float %x, 4.0 | fneg float %x
define internal i64 @case.<OP.>(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %y = call float @number(i64 %b)
  %z = <OP>
  %r = call i64 @summary(float %z)
  ret i64 %r
}
; end

; for F in fabs | floor | ceil | trunc | rint | nearbyint | round | roundeven | canonicalize
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %z = call float @llvm.<F>(float %x)
  %r = call i64 @summary(float %z)
  ret i64 %r
}
; end

; for F in minnum | maxnum | minimum | maximum | minimumnum | maximumnum | copysign
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = call float @special(i64 %a)
  %y = call float @special(i64 %b)
  %z = call float @llvm.<F>(float %x, float %y)
  %r = call i64 @summary(float %z)
  ret i64 %r
}
; end

; for F in fma | fmuladd
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %y = call float @number(i64 %b)
  %w = call float @number(i64 %c)
  %z = call float @llvm.<F>(float %x, float %y, float %w)
  %r = call i64 @summary(float %z)
  ret i64 %r
}
; end

define internal i64 @case.ldexp(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %n = trunc i64 %b to i3
  %wide = sext i3 %n to i32
  %z = call float @llvm.ldexp(float %x, i32 %wide)
  %r = call i64 @summary(float %z)
  ret i64 %r
}

; A power may be slightly off, so it is one of a whole number, and is rounded.
define internal i64 @case.powi(i64 %a, i64 %b, i64 %c) {
  %base = trunc i64 %a to i4
  %x = sitofp i4 %base to float
  %low = trunc i64 %b to i2
  %n = zext i2 %low to i32
  %z = call float @llvm.powi(float %x, i32 %n)
  %r = call i64 @llvm.lround(float %z)
  ret i64 %r
}

; for F in lround | lrint
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %r = call i64 @llvm.<F>(float %x)
  ret i64 %r
}
; end

; for F in fptosi.sat | fptoui.sat
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = call float @special(i64 %a)
  %z = call i4 @llvm.<F>(float %x)
  %r = zext i4 %z to i64
  ret i64 %r
}
; end

define internal i64 @case.frexp(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %pair = call {float, i32} @llvm.frexp(float %x)
  %fraction = extractvalue {float, i32} %pair, 0
  %exponent = extractvalue {float, i32} %pair, 1
  %low = call i64 @summary(float %fraction)
  %wide = sext i32 %exponent to i64
  %high = shl i64 %wide, 32
  %r = add i64 %high, %low
  ret i64 %r
}

define internal i64 @case.modf(i64 %a, i64 %b, i64 %c) {
  %x = call float @number(i64 %a)
  %v = insertelement <2 x float> <float 1.5, float poison>, float %x, i32 1
  %pair = call {<2 x float>, <2 x float>} @llvm.modf(<2 x float> %v)
  %fractions = extractvalue {<2 x float>, <2 x float>} %pair, 0
  %wholes = extractvalue {<2 x float>, <2 x float>} %pair, 1
  %mixed = fsub <2 x float> %fractions, %wholes
  %sum = call float @llvm.vector.reduce.fadd(float 2.0, <2 x float> %mixed)
  %r = call i64 @summary(float %sum)
  ret i64 %r
}

; for MASK in 3 | 144 | 264 | 612
define internal i64 @case.class.<MASK>(i64 %a, i64 %b, i64 %c) {
  %bits = trunc i64 %a to i32
  %x = bitcast i32 %bits to float
  %z = call i1 @llvm.is.fpclass(float %x, i32 <MASK>)
  %r = zext i1 %z to i64
  ret i64 %r
}
; end

; for OP in uitofp | sitofp
define internal i64 @case.<OP>.bool(i64 %a, i64 %b, i64 %c) {
  %bit = trunc i64 %a to i1
  %x = <OP> i1 %bit to double
  %z = fptrunc double %x to float
  %r = call i64 @summary(float %z)
  ret i64 %r
}
; end
