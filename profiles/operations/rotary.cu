// Rotary position embedding, as an operation of your own. It turns each pair of a head's channels by
// an angle that depends on the token and the pair:
//
//     kernrank --kernel rotary rotary pairs=halves,adjacent
//
// man kernrank-operation describes these lines.
//kr operation rotary "rotary position embedding"
//kr size tokens = 4096 "number of tokens"
//kr size heads = 32 "heads of a token"
//kr size channels = 128 "channels of a head"
//kr type dtype = bf16, f16, f32 "type of the source and result"
//kr choice pairs = halves, adjacent "whether channel i goes with i + channels / 2, or with i + 1"
//kr valid channels % 2 == 0 "channels must be even"
//kr input src type(dtype) shape(tokens, heads, channels)
//kr input cosines type(f32) shape(tokens, channels / 2)
//kr input sines type(f32) shape(tokens, channels / 2)
//kr output dst type(dtype) shape(tokens, heads, channels)

//kr varies tokens
//kr let ANGLES = KR_CHANNELS / 2
//kr launch plain grid(ceil_div(sizes.tokens * KR_HEADS * ANGLES, 256)) block(256)

extern "C" __global__ void plain(const kr_src_t *src, const float *cosines, const float *sines,
                                 kr_dst_t *dst, void *, unsigned *, kr_sizes sizes) {
    long long at = blockIdx.x * 256LL + threadIdx.x, head = at / ANGLES, pair = at % ANGLES;
    if (head >= (long long)sizes.tokens * KR_HEADS)
        return;
    bool is_adjacent = KR_PAIRS == KR_PAIRS_ADJACENT;
    long long first = head * KR_CHANNELS + (is_adjacent ? 2 * pair : pair);
    long long second = first + (is_adjacent ? 1 : ANGLES);
    long long angle = head / KR_HEADS * ANGLES + pair;
    kr_real x = kr_cast<kr_real>(src[first]), y = kr_cast<kr_real>(src[second]);
    dst[first] = kr_cast<kr_dst_t>(x * cosines[angle] - y * sines[angle]);
    dst[second] = kr_cast<kr_dst_t>(x * sines[angle] + y * cosines[angle]);
}
