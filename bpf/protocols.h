// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Decides from the first bytes of a connection's reads and writes where its requests begin.
// requests.bpf.c calls it in the thread that has read or written. It calls no kernel function, so
// the tests compile it too; whoever includes it defines INLINE, OPAQUE, ROUTINE, `struct payload`
// with a member `size`, and payload_read, which fails unless the payload has all the bytes.
//
// In BPF each ROUTINE is a global function, which must allow for null pointers. The verifier of
// Linux 6.1 would otherwise follow every way through the loops that call them, and give up.
#pragma once

#include "bpf/abi/requests.h"

// A new connection is all zeros.
struct conversation {
	// How much of the current TLS record or HTTP/2 frame has not been read yet.
	__u32 unread_bytes;
	__u8 protocol; // enum protocol
	bool awaits_reply;
	bool in_handshake;
	bool changed_cipher; // the client's last record was ChangeCipherSpec
	bool is_unpadded;    // the client has sent a record that is too short for the JDK's padding
};

#define MAX_METHOD_BYTES 16
#define MAX_FRAMES_PER_READ 8
#define MAX_CONTROL_BYTES 80

#define TLS_HEADER_BYTES 5
#define TLS_CHANGE_CIPHER 20
#define TLS_HANDSHAKE 22
#define TLS_DATA 23
#define TLS_MAX_RECORD_BYTES (16384 + 2048)
// An encrypted record is longer than its contents by at least a tag and a type. The JDK adds 16
// bytes of padding under TLS 1.3.
#define TLS_OVERHEAD_BYTES 17
#define TLS_PADDING_BYTES 16
#define TLS12_GCM_OVERHEAD_BYTES 24
#define TLS_ALERT_BYTES 2
#define SHORTEST_HTTP1_REQUEST (sizeof("GET / HTTP/1.1\r\nHost: a\r\n\r\n") - 1)

#define HTTP2_HEADER_BYTES 9
#define HTTP2_PREFACE_BYTES 24
#define HTTP2_HEADERS 1
#define HTTP2_RST_STREAM 3
#define HTTP2_LAST_TYPE 16
#define HTTP2_END_HEADERS 4

INLINE bool starts_with4(const char *text, const char *start)
{
	return text[0] == start[0] && text[1] == start[1] && text[2] == start[2] &&
	       text[3] == start[3];
}

// Returns the length of the method with which the text starts, or 0.
ROUTINE __u32 method_length(const struct request_line *line)
{
	for (__u32 i = 0; line && i < MAX_METHOD_BYTES; i++) {
		char byte = line->text[i];
		if (byte == ' ')
			return i >= 3 ? i : 0;
		if (byte < 'A' || byte > 'Z')
			break;
	}
	return 0;
}

struct path_scan {
	__u32 hash, hash_with_segment;
	bool has_digit; // the current segment has one
	bool is_past_method;
};

// Returns false at the end of the path. Parameters after a ';' often hold a session's id, so they
// are no part of it.
ROUTINE int path_scan_byte(struct path_scan *scan, __u32 byte)
{
	if (!scan || byte < ' ' || byte == '?' || byte == '#' || byte == ';' ||
	    (byte == ' ' && scan->is_past_method))
		return false;
	scan->is_past_method |= byte == ' ';
	if (byte == '/') {
		if (!scan->has_digit)
			scan->hash = scan->hash_with_segment;
		scan->hash_with_segment = scan->hash;
		scan->has_digit = false;
	}
	scan->has_digit |= byte >= '0' && byte <= '9';
	scan->hash_with_segment = scan->hash_with_segment * 31 + byte;
	return true;
}

// Returns where the path ends, and sets the line's hash.
ROUTINE __u32 path_end(struct request_line *line)
{
	struct path_scan scan = {0};
	__u64 end = 0;
	if (!line)
		return 0;
	while (end < MAX_REQUEST_LINE && path_scan_byte(&scan, (__u8)line->text[end]))
		end++;
	line->hash = scan.has_digit ? scan.hash : scan.hash_with_segment;
	return end;
}

// `line->text` holds the first `size` bytes of a read, and zeros after them. If those are the start
// of an HTTP/1 request, this sets the other members. Otherwise it leaves the length at 0.
INLINE bool request_line_parse(struct request_line *line, __u64 size)
{
	__u64 method = method_length(line);
	OPAQUE(method);
	if (!method || method >= MAX_METHOD_BYTES)
		return false;
	const char *target = &line->text[method + 1];
	// The URL in a request to a proxy can hold a password.
	if (*target == '*' || starts_with4(target, "http")) {
		line->length = method;
		return true;
	}
	if (*target != '/')
		return false;
	__u64 end = path_end(line);
	// Otherwise clang drops the checks against the line's length, which Linux 6.1 needs to see.
	OPAQUE(end);
	OPAQUE(size);
	if (end < size && end < MAX_REQUEST_LINE) {
		__u8 after = line->text[end];
		if (after < ' ' || (after == ' ' && end + 4 < size && end < MAX_REQUEST_LINE - 4 &&
				    !starts_with4(&line->text[end + 1], "HTTP")))
			return false;
	}
	line->length = end;
	line->was_cut = end >= size;
	return true;
}

INLINE __u32 tls_record_bytes(const __u8 *header)
{
	return header[3] << 8 | header[4];
}

INLINE bool is_tls_header(const __u8 *header)
{
	return header[0] >= TLS_CHANGE_CIPHER && header[0] <= TLS_DATA && header[1] == 3 &&
	       header[2] <= 4 && tls_record_bytes(header) <= TLS_MAX_RECORD_BYTES;
}

INLINE bool tls_record_holds(__u32 record_bytes, __u32 bytes)
{
	return record_bytes == bytes + TLS_OVERHEAD_BYTES ||
	       record_bytes == bytes + TLS_OVERHEAD_BYTES + TLS_PADDING_BYTES;
}

// Returns whether the record has the length of an HTTP/2 control frame: SETTINGS with ACK,
// WINDOW_UPDATE or RST_STREAM, or PING or GOAWAY.
INLINE bool tls_holds_control_frame(__u32 record_bytes, __u32 overhead_bytes)
{
	__u32 bytes = record_bytes - overhead_bytes - HTTP2_HEADER_BYTES;
	return bytes == 0 || bytes == 4 || bytes == 8;
}

// Compressed headers can be nearly as short as a control frame. The headers of curl are as long as
// a PING under TLS 1.2, so a record of that length counts as a request.
INLINE bool tls_can_hold_headers(const struct conversation *conversation, __u32 bytes)
{
	return bytes > TLS12_GCM_OVERHEAD_BYTES + HTTP2_HEADER_BYTES + 4 &&
	       (conversation->is_unpadded ||
		!tls_holds_control_frame(bytes, TLS_OVERHEAD_BYTES + TLS_PADDING_BYTES));
}

// Returns whether the client's record can be a request. TLS 1.3 gives the end of its handshake and
// its alerts the type of data, so only their lengths tell them apart.
INLINE bool tls_follow_record(struct conversation *conversation, __u8 type, __u32 bytes,
			      bool follows_request)
{
	bool changed_cipher = conversation->changed_cipher;
	conversation->changed_cipher = type == TLS_CHANGE_CIPHER;
	if (conversation->in_handshake) {
		// The message Finished is 4 bytes and a digest. Under TLS 1.2 it keeps its type,
		// and is shorter than the second ClientHello that can come at that place in 1.3.
		conversation->in_handshake =
			type == TLS_DATA
				? !tls_record_holds(bytes, 4 + 32) &&
					  !tls_record_holds(bytes, 4 + 48)
				: !(type == TLS_HANDSHAKE && changed_cipher && bytes <= 96);
		return false;
	}
	if (type != TLS_DATA || tls_record_holds(bytes, TLS_ALERT_BYTES))
		return false;
	conversation->is_unpadded |=
		bytes < TLS_OVERHEAD_BYTES + TLS_PADDING_BYTES + HTTP2_HEADER_BYTES;
	if (conversation->protocol == PROTOCOL_TLS_HTTP2)
		return tls_can_hold_headers(conversation, bytes);
	if (bytes >= SHORTEST_HTTP1_REQUEST + TLS_OVERHEAD_BYTES)
		return true;
	// Within a request, a short record can be a body, unless it has exactly the length of
	// SETTINGS with ACK.
	if (!conversation->awaits_reply &&
	    (!follows_request || tls_record_holds(bytes, HTTP2_HEADER_BYTES)))
		conversation->protocol = PROTOCOL_TLS_HTTP2;
	return false;
}

INLINE __u32 http2_frame_bytes(const __u8 *header)
{
	return header[0] << 16 | header[1] << 8 | header[2];
}

// Returns whether a connection that was open before the recording has sent a whole request in
// HTTP/2.
INLINE bool is_http2_request(const __u8 *header, __u64 size)
{
	return header[3] == HTTP2_HEADERS && header[4] & HTTP2_END_HEADERS && header[8] & 1 &&
	       http2_frame_bytes(header) && http2_frame_bytes(header) + HTTP2_HEADER_BYTES <= size;
}

struct frame_scan {
	__u64 offset; // in the read
	__u32 requests;
};

// Moves past one record of TLS or frame of HTTP/2. Returns false if none starts at the offset.
ROUTINE int frame_scan_next(struct frame_scan *scan, struct conversation *conversation,
			    const struct payload *payload)
{
	__u8 header[HTTP2_HEADER_BYTES] = {0};
	if (!scan || !conversation || !payload)
		return false;
	if (conversation->protocol == PROTOCOL_HTTP2) {
		if (!payload_read(payload, scan->offset, header, HTTP2_HEADER_BYTES) ||
		    header[3] > HTTP2_LAST_TYPE)
			return false;
		scan->requests += header[3] == HTTP2_HEADERS;
		scan->offset += HTTP2_HEADER_BYTES + http2_frame_bytes(header);
		return true;
	}
	if (!payload_read(payload, scan->offset, header, TLS_HEADER_BYTES) ||
	    !is_tls_header(header))
		return false;
	scan->requests |= tls_follow_record(conversation, header[0], tls_record_bytes(header),
					    scan->requests) &&
			  !conversation->awaits_reply;
	scan->offset += TLS_HEADER_BYTES + tls_record_bytes(header);
	return true;
}

// Follows the records or frames through a read, and returns how many requests begin in it. If it
// loses its place, it tries again at the start of the next read.
ROUTINE __u32 count_request_frames(struct conversation *conversation, const struct payload *payload)
{
	if (!conversation || !payload)
		return 0;
	struct frame_scan scan = {.offset = conversation->unread_bytes};
	for (int frames = 0; frames < MAX_FRAMES_PER_READ && scan.offset < payload->size; frames++)
		if (!frame_scan_next(&scan, conversation, payload))
			break;
	conversation->unread_bytes = scan.offset > payload->size ? scan.offset - payload->size : 0;
	return scan.requests;
}

INLINE bool has_frames(const struct conversation *conversation)
{
	return conversation->protocol == PROTOCOL_HTTP2 || conversation->protocol == PROTOCOL_TLS ||
	       conversation->protocol == PROTOCOL_TLS_HTTP2;
}

// Looks at a read that follows a reply, on a connection without frames. It returns whether the read
// is a request. If it finds that the connection has frames after all, it returns false.
ROUTINE int recognise_protocol(struct conversation *conversation, const struct payload *payload,
			       struct request_line *line)
{
	if (!conversation || !payload || !line)
		return false;
	__u64 size = payload->size < MAX_REQUEST_LINE ? payload->size : MAX_REQUEST_LINE;
	const __u8 *bytes = (const __u8 *)line->text;
	if (!payload_read(payload, 0, line->text, size))
		return conversation->protocol == PROTOCOL_OTHER;
	if (starts_with4(line->text, "PRI ") && starts_with4(line->text + 4, "* HT")) {
		conversation->protocol = PROTOCOL_HTTP2;
		conversation->unread_bytes = HTTP2_PREFACE_BYTES;
	} else if (conversation->protocol != PROTOCOL_UPGRADED && request_line_parse(line, size)) {
		conversation->protocol = PROTOCOL_HTTP1;
		return true;
	} else if (conversation->protocol != PROTOCOL_OTHER) {
		return false;
	} else if (is_tls_header(bytes)) {
		conversation->protocol = PROTOCOL_TLS;
		conversation->in_handshake =
			bytes[0] == TLS_HANDSHAKE || bytes[0] == TLS_CHANGE_CIPHER;
	} else if (is_http2_request(bytes, payload->size)) {
		conversation->protocol = PROTOCOL_HTTP2;
	}
	return conversation->protocol == PROTOCOL_OTHER;
}

// Returns whether a write is only about the connection: a handshake, an alert, or a frame such as
// PING.
INLINE bool is_control_write(const struct conversation *conversation, const struct payload *payload)
{
	__u8 header[TLS_HEADER_BYTES];
	if (payload->size > MAX_CONTROL_BYTES || !payload_read(payload, 0, header, sizeof(header)))
		return false;
	if (conversation->protocol == PROTOCOL_HTTP2)
		return header[3] > HTTP2_RST_STREAM;
	__u32 bytes = tls_record_bytes(header);
	if (!is_tls_header(header))
		return false;
	bool is_control_frame =
		tls_holds_control_frame(bytes, TLS_OVERHEAD_BYTES) ||
		tls_holds_control_frame(bytes, TLS_OVERHEAD_BYTES + TLS_PADDING_BYTES);
	return header[0] != TLS_DATA || tls_record_holds(bytes, TLS_ALERT_BYTES) ||
	       (is_control_frame && conversation->protocol == PROTOCOL_TLS_HTTP2);
}

enum reply_part {
	REPLY_NONE,
	REPLY_PART,
	REPLY_TO_NEXT, // the start of a second reply since the last request that was seen
};

INLINE enum reply_part conversation_write(struct conversation *conversation,
					  const struct payload *payload)
{
	if (conversation->protocol == PROTOCOL_UPGRADED ||
	    (has_frames(conversation) && is_control_write(conversation, payload)))
		return REPLY_NONE;
	char text[sizeof("HTTP/1.1 200") - 1];
	bool awaited_reply = conversation->awaits_reply;
	bool has_status = conversation->protocol == PROTOCOL_HTTP1 &&
			  payload_read(payload, 0, text, sizeof(text)) &&
			  starts_with4(text, "HTTP") && starts_with4(text + 3, "P/1.");
	// Other 1xx replies are interim replies, and a 408 can close an idle connection.
	if (has_status && starts_with4(text + 8, " 101"))
		conversation->protocol = PROTOCOL_UPGRADED;
	else if (has_status &&
		 (text[9] == '1' || (!awaited_reply && starts_with4(text + 8, " 408"))))
		return REPLY_NONE;
	conversation->awaits_reply = false;
	return has_status && !awaited_reply ? REPLY_TO_NEXT : REPLY_PART;
}
