#include "http/client.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "http/curl.h"

#include <ctype.h>
#include <errno.h>

#define CONNECT_TIMEOUT_MS 10000L
#define MAX_QUOTED_BYTES 400

struct client {
	struct curl_library curl;
	CURL *handle;
	char *origin;
	struct credentials credentials;
	char failure[CURL_ERROR_SIZE];
};

struct transfer {
	const struct client_request *request;
	struct client_reply *reply;
};

#define SET(client, option, value) (client)->curl.easy_setopt((client)->handle, option, value)

static size_t on_data(char *data, UNUSED size_t one, size_t size, void *context)
{
	struct transfer *transfer = context;
	if (transfer->reply->body.count + size > transfer->request->max_reply_size)
		return 0;
	VEC_APPEND(&transfer->reply->body, data, size);
	return size;
}

static int on_progress(void *context, UNUSED curl_off_t to_receive, UNUSED curl_off_t received,
		       UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
	const struct transfer *transfer = context;
	return transfer->request->cancelled && *transfer->request->cancelled;
}

static void configure(struct client *client, const struct url *url)
{
	SET(client, CURLOPT_ERRORBUFFER, client->failure);
	SET(client, CURLOPT_USERAGENT, "smolder/" SMOLDER_VERSION);
	SET(client, CURLOPT_NOSIGNAL, 1L);
	SET(client, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	SET(client, CURLOPT_WRITEFUNCTION, on_data);
	SET(client, CURLOPT_XFERINFOFUNCTION, on_progress);
	SET(client, CURLOPT_NOPROGRESS, 0L);
	if (url->user) {
		SET(client, CURLOPT_USERNAME, url->user);
		SET(client, CURLOPT_PASSWORD, url->password);
	}
	if (url_is_loopback(url))
		SET(client, CURLOPT_PROXY, "");
	const char *authorities = getenv("SSL_CERT_FILE");
	if (authorities && *authorities)
		SET(client, CURLOPT_CAINFO, authorities);
}

struct error *client_create(const struct url *url, const struct credentials *credentials,
			    struct client **ret)
{
	CLEANUP(client_destroy) struct client *client = xcalloc(1, sizeof(*client));
	CLEANUP(free) char *headers = NULL;
	struct error *err = credentials_read(credentials, &headers);
	if (!err)
		err = curl_library_load(&client->curl);
	if (err)
		return err;
	client->handle = client->curl.easy_init();
	if (!client->handle)
		return error_create("cannot start libcurl");
	client->credentials = *credentials;
	client->origin = url_format(&(struct url){
		.scheme = text_ends_with(url->scheme, "s") ? "https" : "http",
		.host = url->host,
		.port = url->port,
		.path = "",
	});
	configure(client, url);
	*ret = TAKE(client);
	return NULL;
}

void client_destroy(struct client *client)
{
	if (!client)
		return;
	if (client->handle)
		client->curl.easy_cleanup(client->handle);
	free(client->origin);
	free(client);
}

static struct curl_slist *list_headers(const struct client *client,
				       const struct client_request *request, char *secret_lines)
{
	// Without this libcurl would wait for "100 Continue" before a large body.
	struct curl_slist *list = client->curl.slist_append(NULL, "Expect:");
	if (request->content_type) {
		CLEANUP(free) char *line = xasprintf("Content-Type: %s", request->content_type);
		list = client->curl.slist_append(list, line);
	}
	if (request->header)
		list = client->curl.slist_append(list, request->header);
	while (*secret_lines)
		list = client->curl.slist_append(list, strsep(&secret_lines, "\n"));
	return list;
}

static CURLcode perform(struct client *client, struct transfer *transfer, char *secret_lines)
{
	const struct client_request *request = transfer->request;
	CLEANUP(free) char *address = xasprintf("%s%s", client->origin, request->target);
	struct curl_slist *headers = list_headers(client, request, secret_lines);
	SET(client, CURLOPT_URL, address);
	SET(client, CURLOPT_HTTPHEADER, headers);
	SET(client, CURLOPT_TIMEOUT_MS, (long)(request->timeout_ns / NS_PER_MS));
	SET(client, CURLOPT_WRITEDATA, transfer);
	SET(client, CURLOPT_XFERINFODATA, transfer);
	if (request->content_type) {
		SET(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
		SET(client, CURLOPT_POSTFIELDS, request->body ? request->body : "");
	} else {
		SET(client, CURLOPT_HTTPGET, 1L);
	}
	CURLcode code = client->curl.easy_perform(client->handle);
	client->curl.slist_free_all(headers);
	return code;
}

static struct error *explain(const struct client *client, const struct client_request *request,
			     CURLcode code)
{
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return error_create("no reply from %s before it was time to stop", client->origin);
	if (code == CURLE_WRITE_ERROR)
		return error_errno(EFBIG, "the reply of %s exceeds %s", client->origin,
				   size_format(request->max_reply_size).text);
	struct error *err = error_create("no reply from %s: %s", client->origin,
					 client->failure[0] ? client->failure
							    : client->curl.easy_strerror(code));
	if (code == CURLE_PEER_FAILED_VERIFICATION)
		return error_hint(err, "for a private certificate authority, name its certificate "
				       "in the environment variable SSL_CERT_FILE");
	return err;
}

static char *find_redirect(const struct client *client)
{
	const char *url = NULL;
	client->curl.easy_getinfo(client->handle, CURLINFO_REDIRECT_URL, &url);
	size_t length = strlen(client->origin);
	if (url && text_starts_with(url, client->origin) && url[length] == '/')
		url += length;
	return url ? xstrdup(url) : NULL;
}

struct error *client_send(struct client *client, const struct client_request *request,
			  struct client_reply *ret)
{
	CLEANUP(free) char *secret_lines = NULL;
	struct error *err = credentials_read(&client->credentials, &secret_lines);
	if (err)
		return err;
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	CURLcode code = perform(client, &(struct transfer){request, &reply}, secret_lines);
	if (code)
		return explain(client, request, code);

	long status = 0;
	curl_off_t retry_after_s = 0;
	client->curl.easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
	client->curl.easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &retry_after_s);
	reply.status = status;
	reply.retry_after_ns = MIN(MAX(retry_after_s, 0), INT32_MAX) * NS_PER_S;
	VEC_PUSH(&reply.body, '\0');
	reply.body.count--;
	*ret = reply;
	ret->redirect = find_redirect(client);
	reply.body.items = NULL;
	return NULL;
}

struct error *client_reply_error(const struct client_reply *reply)
{
	char text[MAX_QUOTED_BYTES + 1];
	size_t length = 0;
	for (size_t i = 0; i < reply->body.count && length < MAX_QUOTED_BYTES; i++) {
		uint8_t byte = reply->body.items[i];
		if (byte != ' ' && !iscntrl(byte))
			text[length++] = (char)byte;
		else if (length && text[length - 1] != ' ')
			text[length++] = ' ';
	}
	length -= length && text[length - 1] == ' ';
	return error_create("HTTP %u%s%.*s", reply->status, length ? ": " : "", (int)length, text);
}
