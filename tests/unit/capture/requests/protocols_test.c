// Tests where requests begin on connections whose contents cannot be read.
#include "base/vec.h"
#include "support/check.h"
#include "support/payload.h"

static void add_frame(struct byte_vec *bytes, const uint8_t *header, size_t header_size,
		      size_t size)
{
	VEC_APPEND(bytes, header, header_size);
	VEC_EXTEND(bytes, bytes->count + size);
}

static void add_record(struct byte_vec *bytes, uint8_t type, size_t size)
{
	add_frame(bytes, (uint8_t[]){type, 3, 3, size >> 8, size}, TLS_HEADER_BYTES, size);
}

static void add_http2(struct byte_vec *bytes, uint8_t type, size_t size)
{
	add_frame(bytes, (uint8_t[]){0, size >> 8, size, type, HTTP2_END_HEADERS, 0, 0, 0, 1},
		  HTTP2_HEADER_BYTES, size);
}

// Reads all of the bytes, in parts of at most this size, and returns the number of requests.
static uint32_t read_all(struct conversation *conversation, struct byte_vec *bytes, size_t part)
{
	uint32_t found = 0;
	for (size_t at = 0; at < bytes->count; at += part)
		found += conversation_read(
			conversation,
			(struct payload){MIN(part, bytes->count - at), bytes->items + at},
			&(struct request_line){0});
	VEC_FREE(bytes);
	return found;
}

static enum reply_part write_record(struct conversation *conversation, uint8_t type, size_t size)
{
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	add_record(&bytes, type, size);
	return conversation_write(conversation, &(struct payload){bytes.count, bytes.items});
}

static void add_clients_finish(struct byte_vec *bytes, bool is_13, size_t padding, uint64_t *seed)
{
	if (!is_13)
		add_record(bytes, TLS_HANDSHAKE, 70);
	if (!is_13 || random_below(seed, 2))
		add_record(bytes, TLS_CHANGE_CIPHER, 1);
	if (is_13 && random_below(seed, 2))
		add_record(bytes, TLS_DATA, 900); // the client's certificate
	if (is_13)
		add_record(bytes, TLS_DATA, (random_below(seed, 2) ? 53 : 69) + padding);
	else
		add_record(bytes, TLS_HANDSHAKE, 40);
}

// Half are too short for a request, but none has the length of a control frame of HTTP/2.
static size_t random_body_bytes(uint64_t *seed)
{
	return random_below(seed, 2) ? 27 + random_below(seed, 8) : 50 + random_below(seed, 16000);
}

Test(protocols, a_random_tls_connection_has_as_many_requests_as_its_client_made)
{
	for (uint64_t round = 0; round < 2000; round++) {
		uint64_t seed = round;
		bool is_13 = random_below(&seed, 2);
		size_t padding = is_13 ? 16 * random_below(&seed, 2) : 0;
		struct conversation conversation = {0};
		struct byte_vec bytes = {0};
		add_record(&bytes, TLS_HANDSHAKE, 300 + random_below(&seed, 1500));
		uint32_t found = read_all(&conversation, &bytes, 1400);
		write_record(&conversation, TLS_HANDSHAKE, 2000);
		add_clients_finish(&bytes, is_13, padding, &seed);
		// The first request can come in the same read as the end of the handshake.
		if (random_below(&seed, 2))
			found += read_all(&conversation, &bytes, SIZE_MAX / 2);
		uint32_t requests = 1 + random_below(&seed, 5);
		for (uint32_t i = 0; i < requests; i++) {
			add_record(&bytes, TLS_DATA, 60 + random_below(&seed, 500));
			for (size_t body = random_below(&seed, 4); body--;)
				add_record(&bytes, TLS_DATA, random_body_bytes(&seed));
			found += read_all(&conversation, &bytes, 2000 + random_below(&seed, 30000));
			cr_assert_eq(write_record(&conversation, TLS_DATA, 200), REPLY_PART);
		}
		uint8_t alert = is_13 ? TLS_DATA : TLS_CHANGE_CIPHER + 1;
		add_record(&bytes, alert, is_13 ? 19 + padding : 26);
		found += read_all(&conversation, &bytes, 100);
		cr_assert_eq(write_record(&conversation, alert, is_13 ? 19 + padding : 26),
			     REPLY_NONE);
		cr_assert_eq(found, requests, "seed %lu", round);
		cr_assert_eq(conversation.protocol, PROTOCOL_TLS, "seed %lu", round);
	}
}

Test(protocols, http2_counts_only_headers_with_or_without_its_preface)
{
	for (int has_preface = 0; has_preface < 2; has_preface++) {
		struct conversation conversation = {0};
		struct byte_vec bytes = {0};
		if (has_preface) {
			VEC_APPEND(&bytes, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", HTTP2_PREFACE_BYTES);
			add_http2(&bytes, 4, 18);
		}
		add_http2(&bytes, HTTP2_HEADERS, 40);
		add_http2(&bytes, 0, 3000);
		add_http2(&bytes, HTTP2_HEADERS, 12);
		add_http2(&bytes, 8, 4);
		cr_expect_eq(read_all(&conversation, &bytes, 1000), 2);
		cr_expect_eq(conversation.protocol, PROTOCOL_HTTP2);
	}
}

Test(protocols, short_headers_of_http2_under_tls_are_requests_and_control_frames_are_not)
{
	for (size_t overhead = 17; overhead <= 33; overhead += 16) {
		struct conversation conversation = {0};
		struct byte_vec bytes = {0};
		for (size_t payload = 0; payload <= 8; payload += 4) {
			add_record(&bytes, TLS_DATA, overhead + HTTP2_HEADER_BYTES + payload);
			cr_expect_eq(read_all(&conversation, &bytes, 1000), 0);
		}
		cr_expect_eq(conversation.protocol, PROTOCOL_TLS_HTTP2);
		for (size_t payload = 14; payload < 40; payload++) {
			add_record(&bytes, TLS_DATA, overhead + HTTP2_HEADER_BYTES + payload);
			cr_expect_eq(read_all(&conversation, &bytes, 1000), 1, "%zu bytes",
				     payload);
			cr_expect_eq(write_record(&conversation, TLS_DATA, 200), REPLY_PART);
		}
	}
}

Test(protocols, a_websocket_carries_no_requests_after_its_upgrade)
{
	struct conversation conversation = {0};
	struct request_line line;
	const char *request = "GET /chat HTTP/1.1\r\n\r\n", *reply = "HTTP/1.1 101 \r\n\r\n";
	struct payload asked = {strlen(request), request}, answered = {strlen(reply), reply};
	cr_expect_eq(conversation_read(&conversation, asked, &line), 1);
	cr_expect_eq(conversation_write(&conversation, &answered), REPLY_PART);
	cr_expect_eq(conversation_read(&conversation, asked, &line), 0);
	cr_expect_eq(conversation_write(&conversation, &asked), REPLY_NONE);
}
