# Guards for a Godot 3 game. The engine has the walls, moves the bodies and casts the shots. A Squad decides.
#
#     fieldcraft serve
#     godot3 --path examples/godot --url='ws://127.0.0.1:8766/?token=...'
#
# The arrow keys move the thief, and Space knocks. With --seconds=N the thief knocks once and hides, and after that
# long the game prints what happened, as JSON, and ends.
extends Node2D

const Fieldcraft = preload("res://fieldcraft.gd")
const METRE = 32.0  # pixels
const SENSES = {"speed": 3, "sight_range": 9, "view_angle": 90, "shoot_range": 8}  # in metres
const RADIUS = 0.4 * METRE
const THIEF_SPEED = 4 * METRE
const KNOCK_METRES = 60
const RELOAD_SECONDS = 0.8

var server := Fieldcraft.new()
var navigator: String
var squad: String
var intents := {}
var noises := []
var shots := {}  # for each guard, when it last fired and where that struck
var time := 0.0
var seconds := 0.0
var thief_path := []
var report := {"alerts": [], "hits": 0, "metres": {}}

onready var thief: KinematicBody2D = $Thief


func _ready() -> void:
	seconds = float(option("--seconds"))
	if not server.open(option("--url")):
		give_up()
		return
	var walls := []
	for wall in $Walls.get_children():
		walls.append(wall.global_transform.xform(wall.polygon))
	var level := {"floor": $Floor.polygon, "walls": walls, "scale": METRE, "y_down": true}
	var made = server.request("navigator.create", {"level": level, "radius": RADIUS})
	if made:
		navigator = made.navigator
		made = server.request("squad.create", {"navigator": navigator, "skill": "normal", "settings": SENSES})
	if not made:
		give_up()
		return
	squad = made.squad
	if seconds:
		knock()
		var query := {"navigator": navigator, "start": thief.position, "goal": $Hideout.position}
		thief_path = server.request("navigator.path", query).points


func _physics_process(dt: float) -> void:
	time += dt
	thief.move_and_slide(THIEF_SPEED * thief_heading())

	var bots := {}
	for guard in $Guards.get_children():
		bots[guard.name] = {"position": guard.position, "facing": guard.transform.x}
	var frame := {"squad": squad, "dt": dt, "bots": bots, "enemies": {"thief": thief.position}, "noises": noises}
	var answer = server.request("squad.update", frame)
	if not answer:
		give_up()
		return
	noises = []
	intents = answer.intents
	for guard in $Guards.get_children():
		carry_out(guard, intents[guard.name])
	for alert in answer.alerts:
		report.alerts.append(alert.kind)

	update()
	if seconds and time >= seconds:
		report.godot = Engine.get_version_info().string
		report.thief = [thief.position.x, thief.position.y]
		print(to_json(report))
		set_physics_process(false)
		get_tree().quit()


func carry_out(guard: KinematicBody2D, intent: Dictionary) -> void:
	var before := guard.position
	guard.move_and_slide(Fieldcraft.vector(intent.velocity))
	guard.rotation = Fieldcraft.vector(intent.facing).angle()
	report.metres[guard.name] = report.metres.get(guard.name, 0.0) + before.distance_to(guard.position) / METRE
	if intent.shoot and (not shots.has(guard.name) or time > shots[guard.name].time + RELOAD_SECONDS):
		var end: Vector2 = guard.position + Fieldcraft.vector(intent.aim) * SENSES.shoot_range * METRE
		var struck := get_world_2d().direct_space_state.intersect_ray(guard.position, end, [guard])
		shots[guard.name] = {"time": time, "end": struck.get("position", end)}
		report.hits += int(struck.get("collider") == thief)
		$Status.text = "The arrow keys move, and Space knocks. Hits taken: %d" % report.hits


func thief_heading() -> Vector2:
	while thief_path and thief.position.distance_to(Fieldcraft.vector(thief_path[0])) < 0.1 * METRE:
		thief_path.pop_front()
	if thief_path:
		return thief.position.direction_to(Fieldcraft.vector(thief_path[0]))
	var right := Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
	return Vector2(right, Input.get_action_strength("ui_down") - Input.get_action_strength("ui_up")).normalized()


func knock() -> void:
	noises.append([thief.position, KNOCK_METRES])


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_select"):
		knock()


func _draw() -> void:
	for wall in $Walls.get_children():
		draw_colored_polygon(wall.global_transform.xform(wall.polygon), Color("343a46"))
	draw_circle(thief.position, RADIUS, Color("2f6fd0"))
	for guard in $Guards.get_children():
		draw_circle(guard.position, RADIUS, Color("d6453d"))
		draw_line(guard.position, guard.position + 2 * RADIUS * guard.transform.x, Color("d6453d"), 3)
		if intents.has(guard.name):
			draw_string($Status.get_font("font"), guard.position + Vector2(-20, -20), intents[guard.name].rule, Color.black)
		if shots.has(guard.name) and time < shots[guard.name].time + 0.1:
			draw_line(guard.position, shots[guard.name].end, Color("e0a800"), 2)


func option(flag: String) -> String:
	for argument in OS.get_cmdline_args():
		if argument.begins_with(flag + "="):
			return argument.trim_prefix(flag + "=")
	return ""


func give_up() -> void:
	printerr(server.error if option("--url") else "Give the URL that `fieldcraft serve` prints, as --url=URL.")
	set_physics_process(false)
	OS.exit_code = 1
	get_tree().quit()
