# A client for `fieldcraft serve`, for Godot 3. A request waits for its answer, as a call to a library would.
# Godot drops a message that is larger than its buffers: see network/limits/websocket_client in project.godot.
extends Reference

const PROTOCOL = 1

var error := ""  # why the latest call failed, or nothing

var _client := WebSocketClient.new()
var _last_id := 0


# `url` is the one that the server printed, with its token.
func open(url: String) -> bool:
	if url.begins_with("ws") and _client.connect_to_url(url) == OK:
		while _client.get_connection_status() == WebSocketClient.CONNECTION_CONNECTING:
			_wait()
	if not _is_connected():
		error = "Cannot connect to the server. Check that it runs, and that the URL has its token."
		return false
	return request("server.info", {"protocol": PROTOCOL}) != null


# The result, or null after an error. Vectors may stand wherever the protocol has points.
func request(method: String, params := {}):
	_last_id += 1
	var message := to_json({"jsonrpc": "2.0", "id": _last_id, "method": method, "params": _plain(params)})
	if _is_connected() and _client.get_peer(1).put_packet(message.to_utf8()) != OK:
		error = "%s is too long for the buffer of Godot's WebSocket client." % method
		return null
	while _is_connected() and _client.get_peer(1).get_available_packet_count() == 0:
		_wait()
	if not _is_connected():
		error = "The connection to the server is closed."
		return null
	var answer: Dictionary = parse_json(_client.get_peer(1).get_packet().get_string_from_utf8())
	error = answer.error.message if answer.has("error") else ""
	return answer.get("result")


static func vector(point: Array):
	return Vector2(point[0], point[1]) if point.size() == 2 else Vector3(point[0], point[1], point[2])


func _is_connected() -> bool:
	return _client.get_connection_status() == WebSocketClient.CONNECTION_CONNECTED


func _wait() -> void:
	OS.delay_usec(50)
	_client.poll()


func _plain(value):
	match typeof(value):
		TYPE_VECTOR2:
			return [value.x, value.y]
		TYPE_VECTOR3:
			return [value.x, value.y, value.z]
		TYPE_ARRAY, TYPE_VECTOR2_ARRAY, TYPE_VECTOR3_ARRAY:
			var items := []
			for item in value:
				items.append(_plain(item))
			return items
		TYPE_DICTIONARY:
			var entries := {}
			for key in value:
				entries[key] = _plain(value[key])
			return entries
	return value
