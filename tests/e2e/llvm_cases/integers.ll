; Integer instructions and intrinsics. LLVM's parser declares each intrinsic at its first call.

; for T in i1 | i8 | i33
; for OP in add | sub | mul | and | or | xor
define internal i64 @case.<OP>.<T>(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to <T>
  %y = trunc i64 %b to <T>
  %z = <OP> <T> %x, %y
  %r = sext <T> %z to i64
  ret i64 %r
}
; end
; for P in eq | ne | ugt | uge | ult | ule | sgt | sge | slt | sle
define internal i64 @case.icmp.<P>.<T>(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to <T>
  %y = trunc i64 %b to <T>
  %z = icmp <P> <T> %x, %y
  %r = zext i1 %z to i64
  ret i64 %r
}
; end
; end

; for OP in udiv | sdiv | urem | srem | shl | lshr | ashr
define internal i64 @case.<OP>(i64 %a, i64 %b, i64 %c) {
  %small = and i64 %b, 31
  %y = add i64 %small, 1
  %r = <OP> i64 %a, %y
  ret i64 %r
}
; end

; for T in i8 | i32
; for F in smin | smax | umin | umax | sadd.sat | uadd.sat | ssub.sat | usub.sat
define internal i64 @case.<F>.<T>(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to <T>
  %y = trunc i64 %b to <T>
  %z = call <T> @llvm.<F>(<T> %x, <T> %y)
  %r = zext <T> %z to i64
  ret i64 %r
}
; end
; end

; for F in sadd | uadd | ssub | usub | smul | umul
define internal i64 @case.<F>.overflow(i64 %a, i64 %b, i64 %c) {
  %pair = call {i64, i1} @llvm.<F>.with.overflow(i64 %a, i64 %b)
  %value = extractvalue {i64, i1} %pair, 0
  %overflow = extractvalue {i64, i1} %pair, 1
  %flipped = xor i64 %value, -1
  %r = select i1 %overflow, i64 %flipped, i64 %value
  ret i64 %r
}
; end

; for F in sshl.sat | ushl.sat
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %amount = and i64 %b, 63
  %r = call i64 @llvm.<F>(i64 %a, i64 %amount)
  ret i64 %r
}
; end

; for F in scmp | ucmp
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %order = call i2 @llvm.<F>(i64 %a, i64 %b)
  %r = sext i2 %order to i64
  ret i64 %r
}
; end

; for F in fshl | fshr
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %r = call i64 @llvm.<F>(i64 %a, i64 %b, i64 %c)
  ret i64 %r
}
; end

; for F in bswap | bitreverse | ctpop
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %r = call i64 @llvm.<F>(i64 %a)
  ret i64 %r
}
; end

; for F in abs | ctlz | cttz
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %r = call i64 @llvm.<F>(i64 %a, i1 false)
  ret i64 %r
}
; end

; for F in smul.fix | umul.fix | smul.fix.sat | umul.fix.sat | sdiv.fix.sat | udiv.fix.sat
define internal i64 @case.<F>(i64 %a, i64 %b, i64 %c) {
  %x = trunc i64 %a to i16
  %low = trunc i64 %b to i16
  %y = or i16 %low, 1
  %z = call i16 @llvm.<F>(i16 %x, i16 %y, i32 7)
  %r = zext i16 %z to i64
  ret i64 %r
}
; end

define internal i64 @case.wide.constant(i64 %a, i64 %b, i64 %c) {
  %x = sext i64 %a to i128
  %product = mul i128 %x, -123456789012345678901234567890
  %high = lshr i128 %product, 61
  %r = trunc i128 %high to i64
  ret i64 %r
}

define internal i64 @case.hints(i64 %a, i64 %b, i64 %c) {
  %likely = call i64 @llvm.expect(i64 %a, i64 1)
  %frozen = freeze i64 %likely
  %any = freeze i64 poison
  %zero = sub i64 %any, %any
  %odd = or i64 %b, 1
  %holds = icmp ne i64 %odd, 0
  call void @llvm.assume(i1 %holds)
  call void @llvm.assume(i1 true) ["align"(ptr null, i64 4)]
  %r = add i64 %frozen, %zero
  ret i64 %r
}
