; Lanes, shuffles and reductions.

; for F in add | mul | and | or | xor | smin | smax | umin | umax
define internal i64 @case.reduce.<F>(i64 %a, i64 %b, i64 %c) {
  %bits = trunc i64 %a to i56
  %v = bitcast i56 %bits to <7 x i8>
  %z = call i8 @llvm.vector.reduce.<F>(<7 x i8> %v)
  %r = zext i8 %z to i64
  ret i64 %r
}
; end

; for F in fmin | fmax | fminimum | fmaximum
define internal i64 @case.reduce.<F>(i64 %a, i64 %b, i64 %c) {
  %v = bitcast i64 %a to <4 x i16>
  %f = sitofp <4 x i16> %v to <4 x float>
  %z = call float @llvm.vector.reduce.<F>(<4 x float> %f)
  %r = fptosi float %z to i64
  ret i64 %r
}
; end

; for CALL in reverse(<4 x i16> %x) | splice.left(<4 x i16> %x, <4 x i16> %y, i32 1) | splice.right(<4 x i16> %x, <4 x i16> %y, i32 1) | insert(<4 x i16> %x, <2 x i16> %half, i64 2) | interleave2(<2 x i16> %half, <2 x i16> %odd)
define internal i64 @case.<CALL.>(i64 %a, i64 %b, i64 %c) {
  %x = bitcast i64 %a to <4 x i16>
  %y = bitcast i64 %b to <4 x i16>
  %half = call <2 x i16> @llvm.vector.extract(<4 x i16> %y, i64 2)
  %parts = call {<2 x i16>, <2 x i16>} @llvm.vector.deinterleave2(<4 x i16> %x)
  %odd = extractvalue {<2 x i16>, <2 x i16>} %parts, 1
  %z = call <4 x i16> @llvm.vector.<CALL>
  %r = bitcast <4 x i16> %z to i64
  ret i64 %r
}
; end

define internal i64 @case.shuffle(i64 %a, i64 %b, i64 %c) {
  %x = bitcast i64 %a to <2 x i32>
  %y = bitcast i64 %b to <2 x i32>
  %five = shufflevector <2 x i32> %x, <2 x i32> %y, <5 x i32> <i32 3, i32 poison, i32 0, i32 2, i32 1>
  %one = shufflevector <5 x i32> %five, <5 x i32> poison, <1 x i32> <i32 3>
  %two = shufflevector <1 x i32> %one, <1 x i32> <i32 7>, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i32> %two to i64
  ret i64 %r
}

define internal i64 @case.dynamic.lane(i64 %a, i64 %b, i64 %c) {
  %v = bitcast i64 %a to <8 x i8>
  %from = trunc i64 %b to i3
  %to = trunc i64 %c to i1
  %lane = extractelement <8 x i8> %v, i3 %from
  %z = insertelement <8 x i8> %v, i8 %lane, i1 %to
  %r = bitcast <8 x i8> %z to i64
  ret i64 %r
}

define internal i64 @case.lane.mask(i64 %a, i64 %b, i64 %c) {
  %base = and i64 %a, 7
  %low = and i64 %b, 15
  %limit = add i64 %low, 1
  %mask = call <8 x i1> @llvm.get.active.lane.mask(i64 %base, i64 %limit)
  %steps = call <8 x i8> @llvm.stepvector()
  %z = select <8 x i1> %mask, <8 x i8> %steps, <8 x i8> splat (i8 -1)
  %r = bitcast <8 x i8> %z to i64
  ret i64 %r
}

define internal i64 @case.first.set.lane(i64 %a, i64 %b, i64 %c) {
  %bits = trunc i64 %a to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %r = call i64 @llvm.experimental.cttz.elts(<4 x i1> %mask, i1 false)
  ret i64 %r
}

define internal i64 @case.compress(i64 %a, i64 %b, i64 %c) {
  %v = bitcast i64 %a to <4 x i16>
  %bits = trunc i64 %b to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %rest = bitcast i64 %c to <4 x i16>
  %z = call <4 x i16> @llvm.experimental.vector.compress(<4 x i16> %v, <4 x i1> %mask, <4 x i16> %rest)
  %r = bitcast <4 x i16> %z to i64
  ret i64 %r
}
